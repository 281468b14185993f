abi: 1
name: failover
version: 1.0.0
description: Promotes a database's best replica when its primary has gone, and exports each replica's lag.
language: typescript
config:
  type: object
  required: [namespace]
  properties:
    namespace: { type: string, description: Where the databases are. }
x-databases:
  &databases {
    apiVersion: apps/v1,
    kind: StatefulSet,
    namespace: "${namespace}",
    labelSelector: example.com/failover=true,
  }
reconcilers:
  - { name: main, for: *databases }
reads:
  - { apiVersion: v1, kind: Pod, namespace: "${namespace}" }
patches: [*databases]
endpoints:
  - { name: db, methods: [GET, POST] }
