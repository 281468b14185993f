package main

import rc "example.com/replicator/reconcilium"

type Config struct {
	Namespaces string `json:"namespaces"`
}

type ConfigMap struct {
	rc.Header
	Data       map[string]string `json:"data,omitempty"`
	BinaryData map[string][]byte `json:"binaryData,omitempty"`
}

// reconcile runs for each ConfigMap labelled replicate=true, and again whenever anything that it read changes.
func reconcile(source ConfigMap) (rc.Plan, error) {
	selector := rc.Config[Config]().Namespaces
	namespaces := rc.List[rc.Header]("v1", "Namespace", rc.Labelled(selector), rc.Select(".metadata.deletionTimestamp"))

	// These copies are the whole set: the host removes any other that it has made for this ConfigMap.
	var copies []rc.Child
	for _, namespace := range namespaces {
		if namespace.Name == source.Namespace || namespace.Terminating() {
			continue
		}
		header := rc.NewHeader("v1", "ConfigMap", namespace.Name, source.Name)
		copies = append(copies, rc.Child{Object: ConfigMap{header, source.Data, source.BinaryData}})
	}
	return rc.Plan{Children: &copies}, nil
}

// The name is the reconciler's in plugin.yaml. A plugin's main never runs.
func init() { rc.Reconcile("configmap", reconcile) }

func main() {}
