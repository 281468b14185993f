abi: 1
name: sample
version: 2.0.0
description: Makes one child of each sort and one write of each type, and has one hook of each type.
crds: [crd.yaml]
config:
  type: object
  additionalProperties: false
  properties:
    elsewhere: { type: string, default: elsewhere }
reconcilers:
  - name: widget
    for: { apiVersion: compat.example.com/v1, kind: Widget }
    finalizer: compat.example.com/cleanup
reads:
  - { apiVersion: v1, kind: ConfigMap, namespace: shop }
owns:
  - { apiVersion: v1, kind: ConfigMap, namespace: shop }
  - { apiVersion: v1, kind: ConfigMap, namespace: "${elsewhere}" }
  - { apiVersion: v1, kind: Secret, namespace: shop }
  - { apiVersion: apps/v1, kind: Deployment, namespace: shop }
  - { apiVersion: parts.example.com/v1, kind: "*" }
patches:
  - { apiVersion: v1, kind: ConfigMap, namespace: shop, name: index }
deletes:
  - { apiVersion: v1, kind: ConfigMap, namespace: shop, labelSelector: scrap }
endpoints:
  - { name: stock, methods: [GET, PUT] }
admission:
  - { name: defaults, type: mutate, for: { apiVersion: compat.example.com/v1, kind: Widget } }
  - { name: check, type: validate, for: { apiVersion: compat.example.com/v1, kind: Widget } }
conversions:
  - { name: versions, group: compat.example.com, kind: Gizmo }
