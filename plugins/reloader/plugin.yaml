abi: 1
name: reloader
version: 1.0.0
reconcilers:
  - name: deployment
    for:
      apiVersion: apps/v1
      kind: Deployment
      labelSelector: reconcilium.dev/reload=true
      select: [.spec.template]
  - name: statefulset
    for:
      apiVersion: apps/v1
      kind: StatefulSet
      labelSelector: reconcilium.dev/reload=true
      select: [.spec.template]
  - name: daemonset
    for:
      apiVersion: apps/v1
      kind: DaemonSet
      labelSelector: reconcilium.dev/reload=true
      select: [.spec.template]
reads:
  - { apiVersion: v1, kind: ConfigMap }
  - { apiVersion: v1, kind: Secret }
patches:
  - { apiVersion: apps/v1, kind: Deployment, labelSelector: reconcilium.dev/reload=true }
  - { apiVersion: apps/v1, kind: StatefulSet, labelSelector: reconcilium.dev/reload=true }
  - { apiVersion: apps/v1, kind: DaemonSet, labelSelector: reconcilium.dev/reload=true }
