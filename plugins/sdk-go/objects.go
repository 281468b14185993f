package reconcilium

import (
	"slices"
	"strings"
	"time"
)

// Header is what every Kubernetes object has. Embed it in a struct for a kind.
type Header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   `json:"metadata"`
}

// Metadata is an object's metadata. Only Name is needed in one that you make.
type Metadata struct {
	Name string `json:"name"`
	// Namespace is its owner's, for a child that has none.
	Namespace         string            `json:"namespace,omitempty"`
	Labels            map[string]string `json:"labels,omitempty"`
	Annotations       map[string]string `json:"annotations,omitempty"`
	UID               string            `json:"uid,omitempty"`
	ResourceVersion   string            `json:"resourceVersion,omitempty"`
	Generation        int64             `json:"generation,omitempty"`
	CreationTimestamp time.Time         `json:"creationTimestamp,omitzero"`
	DeletionTimestamp time.Time         `json:"deletionTimestamp,omitzero"`
	Finalizers        []string          `json:"finalizers,omitempty"`
	OwnerReferences   []Object          `json:"ownerReferences,omitempty"`
}

// NewHeader starts an object.
func NewHeader(apiVersion, kind, namespace, name string) Header {
	return Header{apiVersion, kind, Metadata{Namespace: namespace, Name: name}}
}

// Terminating says whether the object is being deleted.
func (h Header) Terminating() bool { return !h.DeletionTimestamp.IsZero() }

// Target names the object for a patch or a delete. Set its Cluster if it was not read from the home cluster.
func (h Header) Target() Target {
	return Target{APIVersion: h.APIVersion, Kind: h.Kind, Namespace: h.Namespace, Name: h.Name, UID: h.UID}
}

// Object is any JSON object, with all of its fields. A number that was read is a json.Number.
type Object map[string]any

// Get gives the value under these keys, or nil.
func (o Object) Get(keys ...string) any {
	var value any = o
	for _, key := range keys {
		value = asObject(value)[key]
	}
	return value
}

// Set puts a value under these keys, and makes the objects on the way. Nil removes it.
func (o Object) Set(value any, keys ...string) {
	key, inner := keys[0], asObject(o[keys[0]])
	switch {
	case len(keys) == 1 && value == nil:
		delete(o, key)
	case len(keys) == 1:
		o[key] = value
	case inner != nil:
		inner.Set(value, keys[1:]...)
	case o[key] != nil:
		panic("Set cannot go into " + key + ", which is not an Object")
	case value != nil:
		o[key] = Object{}
		o.Set(value, keys...)
	}
}

// Decode fills a struct from the object, as json.Unmarshal does.
func (o Object) Decode(into any) error { return decode([]byte(encode(o)), into) }

func asObject(value any) Object {
	if plain, ok := value.(map[string]any); ok {
		return plain
	}
	object, _ := value.(Object)
	return object
}

// Condition is an entry of status.conditions.
type Condition struct {
	Type string `json:"type"`
	// Status is True, False or Unknown.
	Status  string `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Conditions gives the reconciled object's conditions with these set, for a plan's status. lastTransitionTime changes
// only with Status, so an unchanged condition causes no write. Other conditions are carried along, since the list may
// be replaced whole.
func Conditions(updates ...Condition) []Object {
	var object struct {
		Header
		Status struct {
			Conditions []Object `json:"conditions"`
		} `json:"status"`
	}
	must(decode(subject(), &object))
	all := object.Status.Conditions
	for _, update := range updates {
		// The server refuses a whole status for one message over 32 KiB.
		message := strings.ToValidUTF8(update.Message[:min(len(update.Message), 32768)], "")
		entry := Object{"type": update.Type, "status": update.Status, "reason": update.Reason, "message": message}
		entry["lastTransitionTime"] = time.Now().UTC().Format(time.RFC3339)
		if object.Generation != 0 {
			entry["observedGeneration"] = object.Generation
		}
		index := slices.IndexFunc(all, func(old Object) bool { return old["type"] == update.Type })
		if index < 0 {
			all = append(all, entry)
			continue
		}
		if since := all[index]["lastTransitionTime"]; since != nil && all[index]["status"] == update.Status {
			entry["lastTransitionTime"] = since
		}
		all[index] = entry
	}
	return all
}
