// Package reconcilium is the SDK for plugins in Go. `reconcilium init --types .` writes it again, so do not edit it.
//
// A plugin registers its functions in init, under their names in plugin.yaml. Start-up runs once, when the plugin is
// built, and every call begins in the state that it left. time.Now is the time at which the call began. Standard
// output, and so fmt.Println, goes to the host's log.
package reconcilium

import "errors"

// Reconcile registers a reconciler. T is a struct with the fields that it reads, or Object. With an error the plan is
// dropped, and the call is made again with back-off.
func Reconcile[T any](name string, reconcile func(object T) (Plan, error)) {
	prepare[T]()
	reconcilers[name] = func() any {
		var object T
		if err := decode(current.Object, &object); err != nil {
			return Plan{Errors: []string{"cannot read the object: " + err.Error()}}
		}
		plan, err := reconcile(object)
		if err != nil {
			return Plan{Errors: []string{err.Error()}}
		}
		plan.normalise()
		return plan
	}
}

// Config gives the Plugin's config, checked against the schema in plugin.yaml and with its defaults filled in.
func Config[T any]() (config T) {
	must(decode(thisCall().Config, &config))
	return config
}

// Admission is the write that a hook is asked about.
type Admission[T any] struct {
	// Operation is CREATE, UPDATE or DELETE.
	Operation string
	// OldObject is the object as it is stored, and nil on CREATE.
	OldObject *T
	UserInfo  UserInfo
	DryRun    bool
}

// UserInfo says who is writing.
type UserInfo struct {
	Username string              `json:"username"`
	UID      string              `json:"uid"`
	Groups   []string            `json:"groups"`
	Extra    map[string][]string `json:"extra"`
}

// Verdict is an admission hook's answer. The zero value allows the write.
type Verdict struct {
	// Deny refuses the write, with this message for the user.
	Deny string `json:"deny,omitempty"`
	// Warnings are printed by kubectl, whether or not the write is allowed.
	Warnings []string `json:"warnings,omitempty"`
}

// Validate registers a hook of the type validate. On DELETE its object is the one that would go.
func Validate[T any](name string, validate func(object T, admission Admission[T]) Verdict) {
	prepare[T]()
	hooks[name] = func() any { return validate(admitted[T]()) }
}

// Mutate registers a hook of the type mutate, which edits the object in place. It gets an Object, because a struct
// would lose the fields that it does not declare.
func Mutate(name string, mutate func(object Object, admission Admission[Object]) Verdict) {
	hooks[name] = func() any {
		object, admission := admitted[Object]()
		verdict := mutate(object, admission)
		return struct {
			Verdict
			Object Object `json:"object"`
		}{verdict, object}
	}
}

// Convert registers a conversion, which edits the object in place. `to` is an apiVersion, which the host then sets.
func Convert(name string, convert func(object Object, to string) error) {
	hooks[name] = func() any {
		var object Object
		must(decode(current.Object, &object))
		if object["apiVersion"] != current.To {
			if err := convert(object, current.To); err != nil {
				return Object{"error": err.Error()}
			}
		}
		return Object{"object": object}
	}
}

func admitted[T any]() (object T, admission Admission[T]) {
	admission = Admission[T]{Operation: current.Operation, UserInfo: current.UserInfo, DryRun: current.DryRun}
	must(decode(current.OldObject, &admission.OldObject))
	must(decode(subject(), &object))
	return object, admission
}

// subject is the object that this call is about. A DELETE has only an old one.
func subject() []byte {
	if thisCall().Operation == "DELETE" {
		return current.OldObject
	}
	return current.Object
}

// CallHost calls one of the host's functions, such as "time.next", and gives its value. They run at native speed and
// add nothing to the module. The error is for input that is invalid, and never quotes it.
func CallHost[T any](name string, input Object) (T, error) {
	call := Object{"name": name}
	for key, value := range input {
		call[key] = value
	}
	reply := ask[struct {
		Value T      `json:"value"`
		Error string `json:"error"`
	}](Object{"function": call})
	if reply.Error != "" {
		return reply.Value, errors.New(reply.Error)
	}
	return reply.Value, nil
}
