abi: 1
name: databases
version: 1.0.0
config:
  type: object
  properties:
    home: { type: string }
    namespaces: { type: string }
reconcilers:
  - { name: database, for: { apiVersion: v1, kind: ConfigMap, namespace: "${home}", labelSelector: database } }
reads:
  - { apiVersion: v1, kind: Namespace }
owns:
  - { apiVersion: v1, kind: ConfigMap }
  - { apiVersion: v1, kind: Secret }
