package reconcilium

import (
	"errors"
	"fmt"
)

// An Option narrows a read. One that is given an empty name or a nil value matches nothing, so that a field which a user
// left out cannot widen a read to everything.
type Option func(*objectQuery)

type objectQuery struct {
	APIVersion    string   `json:"apiVersion"`
	Kind          string   `json:"kind"`
	Cluster       string   `json:"cluster,omitempty"`
	Namespace     string   `json:"namespace,omitempty"`
	Name          string   `json:"name,omitempty"`
	LabelSelector any      `json:"labelSelector,omitempty"`
	Where         Object   `json:"where,omitempty"`
	Select        []string `json:"select,omitempty"`
	Owned         bool     `json:"owned,omitempty"`
	Optional      bool     `json:"optional,omitempty"`

	matchesNothing, lacksNamespace bool
}

type objectsReply[T any] struct {
	Items      []T    `json:"items"`
	Served     bool   `json:"served"`
	Namespaced bool   `json:"namespaced"`
	Error      string `json:"error"`
}

// InCluster reads through that connection, and not from the home cluster.
func InCluster(name string) Option { return func(q *objectQuery) { q.Cluster = name } }

// InNamespace keeps the objects of one namespace.
func InNamespace(name string) Option {
	return func(q *objectQuery) { q.Namespace, q.lacksNamespace = name, name == "" }
}

// Named keeps the objects with this name.
func Named(name string) Option {
	return func(q *objectQuery) { q.Name, q.matchesNothing = name, q.matchesNothing || name == "" }
}

// Labelled takes text such as "team in (a,b),!legacy", or a LabelSelector as an Object or a pointer to a struct. As in
// Kubernetes, an empty one matches everything and a nil one nothing.
func Labelled(selector any) Option {
	return func(q *objectQuery) {
		q.LabelSelector, q.matchesNothing = selector, q.matchesNothing || isNull(selector)
	}
}

// Where keeps the objects that have this value at a path, such as ".spec.secretName". The host indexes it.
func Where(path string, value any) Option {
	return func(q *objectQuery) { q.Where[path], q.matchesNothing = value, q.matchesNothing || isNull(value) }
}

// Select reads only these paths and each object's identity. A change to any other field wakes nothing.
func Select(paths ...string) Option {
	return func(q *objectQuery) { q.Select = append(q.Select, paths...) }
}

// Owned keeps only the reconciled object's children.
func Owned() Option { return func(q *objectQuery) { q.Owned = true } }

func isNull(value any) bool { return encode(value) == "null" }

func read[T any](query objectQuery, options []Option) objectsReply[T] {
	query.Where = Object{}
	for _, option := range options {
		option(&query)
	}
	if query.matchesNothing {
		return objectsReply[T]{Served: true}
	}
	reply := ask[objectsReply[T]](query)
	// Only the host knows whether the kind has namespaces.
	if query.lacksNamespace && reply.Namespaced {
		reply.Items = nil
	}
	return reply
}

// List gives the objects of a kind, sorted by namespace and name. The reconciled object is reconciled again when they
// change. If the host cannot tell what there is, the call ends here and is made again when it can. It panics if an
// object does not fit T.
func List[T any](apiVersion, kind string, options ...Option) []T {
	return read[T](objectQuery{APIVersion: apiVersion, Kind: kind}, options).Items
}

// Get gives one object, or nil. Without InNamespace, it is sought in the reconciled object's namespace.
func Get[T any](apiVersion, kind, name string, options ...Option) *T {
	var namespace string
	orOwn := func(q *objectQuery) {
		if q.Namespace == "" {
			var own Header
			must(decode(subject(), &own))
			InNamespace(own.Namespace)(q)
		}
		namespace = q.Namespace
	}
	reply := read[T](objectQuery{APIVersion: apiVersion, Kind: kind}, append([]Option{Named(name)}, append(options, orOwn)...))
	if reply.Namespaced && namespace == "" {
		panic(fmt.Sprintf("Get needs the namespace of %s %q", kind, name))
	}
	if len(reply.Items) == 0 {
		return nil
	}
	return &reply.Items[0]
}

// ErrNotServed is TryList's error for a kind that the cluster does not have.
var ErrNotServed = errors.New("the cluster does not serve this kind")

// TryList is like List, but goes on with an error where the kind is not served or cannot be read.
func TryList[T any](apiVersion, kind string, options ...Option) ([]T, error) {
	reply := read[T](objectQuery{APIVersion: apiVersion, Kind: kind, Optional: true}, options)
	if reply.Error != "" {
		return nil, errors.New(reply.Error)
	}
	if !reply.Served {
		return nil, ErrNotServed
	}
	return reply.Items, nil
}

// HTTPQuery is a GET from an outside service that plugin.yaml names. Put a user's text through url.PathEscape.
type HTTPQuery struct {
	Endpoint string `json:"endpoint"`
	Path     string `json:"path"`
	// Pod is the one to call, for an endpoint that the operator grants as pods.
	Pod     *Ref              `json:"pod,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// MaxAge is the seconds after which the host fetches it again. The default is 300.
	MaxAge int `json:"maxAge,omitempty"`
	// Optional gives a Response with an Error where the call would otherwise end.
	Optional bool `json:"-"`
}

// Response is an outside service's answer.
type Response struct {
	Status int `json:"status"`
	// Headers have their names in lower case.
	Headers map[string]string `json:"headers"`
	// Body is the body if that is text, and Bytes if it is not.
	Body  string `json:"body"`
	Bytes []byte `json:"base64"`
	// Error says why there was no answer.
	Error string `json:"error"`
}

// HTTPGet gives the answer, and the object is reconciled again when that changes. With no answer, a 429 or a 5xx, the
// call ends here and is made again later.
func HTTPGet(query HTTPQuery) Response {
	return ask[Response](struct {
		HTTP     HTTPQuery `json:"http"`
		Optional bool      `json:"optional,omitempty"`
	}{query, query.Optional})
}

// Outcomes says what became of one plan.
type Outcomes struct {
	// Generation is that of the object for which the plan was made.
	Generation int64 `json:"generation"`
	// Items are for the children, then the patches, then the deletes, then the children that were left out and stay.
	Items    []Outcome        `json:"items"`
	Requests []RequestOutcome `json:"requests"`
}

// Outcome says what became of a child, patch or delete.
type Outcome struct {
	Target
	OK bool `json:"ok"`
	// Reason is a word such as Forbidden, Invalid or DisruptionBudget.
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// RequestOutcome says what became of a Request. OK means that the service answered with 2xx, or a DELETE
// with 404 or 410.
type RequestOutcome struct {
	Name string `json:"name"`
	OK   bool   `json:"ok"`
	// Recorded says that it succeeded before a restart, and only its Status is still known.
	Recorded bool `json:"recorded"`
	Response
}

// LastOutcomes says what became of this object's last plan. It is nil until this host has carried one out, as after a
// restart: leave the status alone until then.
func LastOutcomes() *Outcomes {
	if outcomes := ask[Outcomes](Object{"outcomes": true}); outcomes.Items != nil {
		return &outcomes
	}
	return nil
}
