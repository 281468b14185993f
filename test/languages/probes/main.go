package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	rc "example.com/probe/reconcilium"
)

type Subject struct {
	rc.Header
	Spec rc.Object `json:"spec"`
}

var count = 10
var kept [][]byte

func status(fields rc.Object) (rc.Plan, error) { return rc.Plan{Status: fields}, nil }

func size(options ...rc.Option) int { return len(rc.List[rc.Header]("v1", "ConfigMap", options...)) }

func pick(items []int) int {
	return items[3] // index
}

func reconcile(object Subject) (rc.Plan, error) {
	switch object.Name {
	case "count":
		count++
		return status(rc.Object{"count": count})
	case "childless":
		var children []rc.Child
		return rc.Plan{Children: &children}, nil
	case "nowhere":
		var namespaces []string
		return rc.Plan{Children: &[]rc.Child{{Object: rc.Object{}, Namespaces: &namespaces}}}, nil
	case "echo":
		return status(rc.Object{"own": object.Spec, "read": rc.List[Subject]("v1", "ConfigMap")[0].Spec})
	case "time":
		// Enough garbage for the collector to run, and a sleep, which must not move the time.
		for range 100 {
			kept = [][]byte{make([]byte, 1<<20)}
		}
		time.Sleep(time.Hour)
		fmt.Println("hello", 1)
		return status(rc.Object{"now": time.Now().UnixMilli()})
	case "random":
		bytes := make([]byte, 16)
		rand.Read(bytes)
		return status(rc.Object{"bytes": bytes})
	case "reads":
		name := rc.Get[rc.Header]("v1", "ConfigMap", "a").Name
		unset := []int{size(rc.Named("")), size(rc.InNamespace("")), size(rc.Labelled(object.Spec)), size(rc.Where(".a", nil))}
		narrowed := size(rc.InCluster("hub"), rc.Labelled("a=b"), rc.Where(".data.x", "y"), rc.Select(".data"), rc.Owned())
		return status(rc.Object{"name": name, "unset": unset, "narrowed": narrowed})
	case "optional":
		_, err := rc.TryList[rc.Header]("v1", "ConfigMap")
		return status(rc.Object{"known": err == nil})
	case "host":
		body := rc.HTTPGet(rc.HTTPQuery{Endpoint: "vault", Path: "a", MaxAge: 5}).Body
		local, _ := rc.CallHost[struct{ Hour int }]("time.local", rc.Object{"time": time.Now().UnixMilli(), "timeZone": "Europe/Berlin"})
		_, err := rc.CallHost[any]("regex.compile", rc.Object{"pattern": "("})
		return status(rc.Object{"body": body, "hasOutcomes": rc.LastOutcomes() != nil, "hour": local.Hour, "refused": err != nil})
	case "conditions":
		return status(rc.Object{"conditions": rc.Conditions(
			rc.Condition{Type: "Same", Status: "True", Reason: "New"},
			rc.Condition{Type: "Changed", Status: "False", Reason: "New"},
			rc.Condition{Type: "Long", Status: "Unknown", Reason: "New", Message: strings.Repeat("€", 20000)},
		)})
	case "later":
		return rc.Plan{Deletes: []rc.Delete{{Target: object.Target()}}, RequeueAfter: 1e12}, nil
	case "hog":
		defer func() { recover() }()
		for {
			kept = append(kept, make([]byte, 1<<20))
		}
	case "spin":
		for {
		}
	case "error":
		return rc.Plan{Children: &[]rc.Child{}}, errors.New("not now")
	case "index":
		return status(rc.Object{"item": pick(nil)})
	case "goroutine":
		go func() { panic("elsewhere") }() // goroutine
		select {}
	}
	return rc.Plan{}, nil
}

func init() {
	rc.Reconcile("main", reconcile)
	rc.Validate("validate", func(object rc.Header, write rc.Admission[rc.Header]) (verdict rc.Verdict) {
		if write.Operation == "DELETE" {
			verdict.Deny = write.UserInfo.Username + " may not delete " + object.Name
		}
		return verdict
	})
	rc.Mutate("mutate", func(object rc.Object, write rc.Admission[rc.Object]) rc.Verdict {
		object.Set(write.UserInfo.Username, "data", "by")
		object.Set(nil, "absent", "key")
		return rc.Verdict{}
	})
	rc.Convert("convert", func(object rc.Object, to string) error {
		if to != "v2" {
			return errors.New("no " + to)
		}
		object["moved"] = true
		return nil
	})
}

func main() {}
