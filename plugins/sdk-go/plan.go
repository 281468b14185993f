package reconcilium

// Plan is what should be true. The host sends the least writes that get there. What a plan leaves out stays as it is,
// so the zero value changes nothing.
type Plan struct {
	// Children points to all the objects that this one owns. Any other child is removed, so a pointer to an empty or
	// nil slice removes them all.
	Children *[]Child `json:"children,omitempty"`
	// Prune removes the children that are left out even if the plan only warns, or if their replacements are refused.
	Prune bool `json:"prune,omitempty"`
	// Status holds all the status fields that this plugin owns, as a struct or an Object.
	Status   any       `json:"status,omitempty"`
	Patches  []Patch   `json:"patches,omitempty"`
	Deletes  []Delete  `json:"deletes,omitempty"`
	Requests []Request `json:"requests,omitempty"`
	// Events are about the object. Each is sent if the last plan did not have it.
	Events []Event `json:"events,omitempty"`
	// Metrics are all of the object's gauges. Those of its last plan go.
	Metrics []Metric `json:"metrics,omitempty"`
	// Errors let the plan be applied, but nothing is deleted, and the call is made again with back-off.
	Errors []string `json:"errors,omitempty"`
	// RequeueAfter is the seconds until another call, even if nothing changes.
	RequeueAfter float64 `json:"requeueAfter,omitempty"`
	// Hold keeps the finalizer on a terminating object.
	Hold bool `json:"hold,omitempty"`
	// Executor is a service account that must also be allowed every child, patch and delete.
	Executor *Ref `json:"executor,omitempty"`
}

// Ref names an object whose kind is known.
type Ref struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Child is an object that the host creates, keeps as stated, and removes in the end.
type Child struct {
	// Object is a struct or an Object. The plugin owns every field that it writes, so tag the optional ones omitempty.
	Object any `json:"object"`
	// Cluster is a connection's name. The default is the home cluster.
	Cluster string `json:"cluster,omitempty"`
	// Namespaces points to those that each get this child, in place of its own. An empty or nil slice means none.
	Namespaces *[]string `json:"namespaces,omitempty"`
	// Keep spares it from removal without writing it.
	Keep bool `json:"keep,omitempty"`
	// CreateOnly leaves its content alone once it exists.
	CreateOnly bool `json:"createOnly,omitempty"`
	// CreateOnlyPaths are fields that are only set at creation, such as ".spec.replicas".
	CreateOnlyPaths []string `json:"createOnlyPaths,omitempty"`
	// Force, if false, reports a conflict instead of taking another manager's fields.
	Force *bool `json:"force,omitempty"`
	// Adopt takes over an existing object, unless another owner or controller has it.
	Adopt bool `json:"adopt,omitempty"`
	// Shared lets it have several owners, if all say so. It goes with the last.
	Shared bool `json:"shared,omitempty"`
	// OnRemoval is "delete" or "orphan".
	OnRemoval string `json:"onRemoval,omitempty"`
	// Recreate deletes it and creates it again where the server refuses a change as immutable.
	Recreate bool `json:"recreate,omitempty"`
	// Generate has the host fill these keys of a Secret at random, once.
	Generate map[string]Generated `json:"generate,omitempty"`
}

// Generated describes a random value. The default is 24 letters and digits.
type Generated struct {
	Length     int    `json:"length,omitempty"`
	Characters string `json:"characters,omitempty"`
}

// Target is the object of a patch or a delete. Header.Target makes one.
type Target struct {
	Cluster    string `json:"cluster,omitempty"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	UID        string `json:"uid,omitempty"`
	// ResourceVersion makes a patch apply only to that version.
	ResourceVersion string `json:"resourceVersion,omitempty"`
}

// Patch changes an object that is not a child. It never creates its target, and is never taken back.
type Patch struct {
	Target Target `json:"target"`
	// Type is "apply" (the default), "merge" or "json".
	Type string `json:"type,omitempty"`
	// Subresource is "status", or one that the manifest's scope lists.
	Subresource string `json:"subresource,omitempty"`
	Body        any    `json:"body"`
}

// Delete removes an object that is not a child, if it is still as it was read.
type Delete struct {
	Target Target `json:"target"`
	// Propagation is "Background" (the default), "Foreground" or "Orphan".
	Propagation string `json:"propagation,omitempty"`
	// Evict deletes a Pod within its disruption budget.
	Evict bool `json:"evict,omitempty"`
}

// Request is a write to an outside service. LastOutcomes has its response under Name.
type Request struct {
	Name     string `json:"name"`
	Endpoint string `json:"endpoint"`
	Method   string `json:"method"`
	Path     string `json:"path"`
	// Pod is the one to call, for an endpoint that the operator grants as pods.
	Pod     *Ref              `json:"pod,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
	// Independent lets it neither wait for the requests before it, nor hold up those after it.
	Independent bool `json:"independent,omitempty"`
	// RepeatAfter is the seconds after a success, when it is sent again if it is still planned.
	RepeatAfter int `json:"repeatAfter,omitempty"`
}

// Event is a Kubernetes Event.
type Event struct {
	// Type is "Normal" (the default) or "Warning".
	Type    string `json:"type,omitempty"`
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
}

// normalise makes the plan one that the host reads as it was meant.
func (p *Plan) normalise() {
	if p.Children != nil {
		// A nil slice would be written as null, which stands for a key that is left out.
		children := append([]Child{}, *p.Children...)
		for index, child := range children {
			if child.Namespaces != nil && *child.Namespaces == nil {
				children[index].Namespaces = &[]string{}
			}
		}
		p.Children = &children
	}
	// The host refuses a longer wait, and the time until a user's date can be any length.
	if p.RequeueAfter != 0 {
		p.RequeueAfter = min(max(p.RequeueAfter, 0.1), 365*86400)
	}
}

// Metric is a gauge, which the host serves as reconcilium_custom_NAME.
type Metric struct {
	Name   string            `json:"name"`
	Value  float64           `json:"value"`
	Labels map[string]string `json:"labels,omitempty"`
	Help   string            `json:"help,omitempty"`
}
