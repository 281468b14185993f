abi: 1
name: copier
version: 1.0.0
reconcilers:
  - name: source
    for: { apiVersion: v1, kind: ConfigMap, labelSelector: copy=yes }
reads:
  - { apiVersion: v1, kind: ConfigMap }
owns:
  - { apiVersion: v1, kind: ConfigMap }
