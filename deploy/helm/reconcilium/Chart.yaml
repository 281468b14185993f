apiVersion: v2
name: reconcilium
description: A Kubernetes operator that runs sandboxed WebAssembly plugins as controllers
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.29.0-0"
