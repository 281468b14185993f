apiVersion: v2
name: reconcilium
description: A Kubernetes operator that runs sandboxed WebAssembly plugins as controllers
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
