abi: 1
name: dns
version: 1.0.0
description: Keeps a DNS provider's records equal to the cluster's Ingresses.
language: typescript
config:
  type: object
  required: [zone, owner]
  properties:
    zone: { type: string, pattern: "^[a-z0-9.-]*[a-z0-9]$", description: Only hosts in this zone get a record. }
    owner: { type: string, minLength: 1, description: Marks this cluster's records. No other cluster may use it. }
    refreshSeconds: { type: integer, minimum: 1, maximum: 86400, default: 60 }
reconcilers:
  - { name: records, singleton: true }
reads:
  - { apiVersion: networking.k8s.io/v1, kind: Ingress }
endpoints:
  - { name: dns, methods: [GET, POST, PUT, DELETE] }
