# One fixture for each heading of docs/recipes.md.
name: A password
objects: [{ apiVersion: example.com/v1, kind: Database, metadata: { name: shop, namespace: default } }]
expect:
  objects:
    [
      {
        apiVersion: v1,
        kind: Secret,
        metadata: { name: shop-login, namespace: default },
        data: { username: YXBw, password: { $matches: "^.{43}=$" } },
      },
    ]
steps:
  - restart: true
    expect: { writes: 0 }
  - patch:
      { apiVersion: example.com/v1, kind: Database, metadata: { name: shop, namespace: default }, spec: { user: bob } }
    expect:
      objects:
        [
          {
            apiVersion: v1,
            kind: Secret,
            metadata: { name: shop-login, namespace: default },
            data: { username: Ym9i, password: { $matches: "^.{43}=$" } },
          },
        ]
---
name: An immutable Job
objects:
  [
    {
      apiVersion: example.com/v1,
      kind: Database,
      metadata: { name: shop, namespace: default },
      spec: { schemaImage: one },
    },
  ]
steps:
  - patch:
      {
        apiVersion: example.com/v1,
        kind: Database,
        metadata: { name: shop, namespace: default },
        spec: { schemaImage: two },
      }
    expect:
      deleted: [Job shop-migrate]
      objects:
        [
          {
            apiVersion: batch/v1,
            kind: Job,
            metadata: { name: shop-migrate, namespace: default },
            spec: { template: { spec: { containers: [{ image: two }] } } },
          },
        ]
---
name: An autoscaler
objects:
  [{ apiVersion: example.com/v1, kind: Site, metadata: { name: shop, namespace: default }, spec: { image: one } }]
expect:
  objects:
    [{ apiVersion: apps/v1, kind: Deployment, metadata: { name: shop, namespace: default }, spec: { replicas: 3 } }]
steps:
  - patch:
      { apiVersion: apps/v1, kind: Deployment, metadata: { name: shop, namespace: default }, spec: { replicas: 8 } }
  - patch:
      { apiVersion: example.com/v1, kind: Site, metadata: { name: shop, namespace: default }, spec: { image: two } }
    expect:
      objects:
        [
          {
            apiVersion: apps/v1,
            kind: Deployment,
            metadata: { name: shop, namespace: default },
            spec: { replicas: 8, template: { spec: { containers: [{ image: two }] } } },
          },
        ]
---
name: Clean-up under a finalizer
objects:
  - { apiVersion: example.com/v1, kind: Database, metadata: { name: shop, namespace: default } }
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: { name: ours, labels: { example.com/database: shop }, finalizers: [example.com/in-use] }
    spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: { name: theirs, labels: { example.com/database: blog }, finalizers: [example.com/in-use] }
    spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
expect: { deleted: [] }
steps:
  - delete: Database shop
    expect:
      deleted: [PersistentVolumeClaim ours]
      objects: [{ apiVersion: example.com/v1, kind: Database, metadata: { name: shop, namespace: default } }]
  - patch: { apiVersion: v1, kind: PersistentVolumeClaim, metadata: { name: ours, finalizers: null } }
    expect: { absent: [Database shop] }
---
name: A schedule
objects:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: { name: shop, labels: { example.com/restart: "true" }, annotations: { example.com/schedule: 0 3 * * * } }
    spec:
      selector: { matchLabels: { app: web } }
      template: { metadata: { labels: { app: web } }, spec: { containers: [{ name: web, image: web }] } }
steps:
  - restart: true
    advance: 1h
    expect: { writes: 0 }
  - advance: 1h
    expect:
      objects:
        [
          {
            apiVersion: apps/v1,
            kind: Deployment,
            metadata: { name: shop, namespace: default },
            spec: { template: { metadata: { annotations: { example.com/restarted-at: "2030-01-01T02:00:00Z" } } } },
          },
        ]
---
name: An outside service
objects:
  [
    {
      apiVersion: example.com/v1,
      kind: Site,
      metadata: { name: shop, namespace: default },
      spec: { address: 192.0.2.1 },
    },
  ]
expect:
  requests: [&publish { method: PUT, path: /records/default/shop, json: { address: 192.0.2.1 } }]
steps:
  - endpoints: { dns: { GET /records/default/shop: { json: { address: 192.0.2.1 } } } }
    advance: 1m
    expect:
      requests: []
      objects:
        [
          {
            apiVersion: example.com/v1,
            kind: Site,
            metadata: { name: shop, namespace: default },
            status: { conditions: [{ status: "True" }] },
          },
        ]
  - endpoints: { dns: { GET /records/default/shop: { json: { address: 192.0.2.9 } } } }
    advance: 1m
    expect: { requests: [*publish] }
---
name: A key and its certificate
objects:
  - { apiVersion: example.com/v1, kind: Site, metadata: { namespace: default, name: shop }, spec: { host: a.example } }
expect:
  writes: 1
  objects:
    - {
        apiVersion: v1,
        kind: Secret,
        metadata: { name: shop-tls },
        data: { tls.crt: { $matches: ^LS0tLS1CRUdJTiBDRVJU } },
      }
steps:
  - { restart: true, advance: 1h, expect: { writes: 0 } }
  - { advance: 30d, expect: { writes: 1 } }
---
name: An allocator
objects:
  - { apiVersion: example.com/v1, kind: PortClaim, metadata: { namespace: a, name: old }, status: { port: 30000 } }
  - { apiVersion: example.com/v1, kind: PortClaim, metadata: { namespace: b, name: new } }
expect:
  writes: 1
  objects:
    - { apiVersion: example.com/v1, kind: PortClaim, metadata: { namespace: b, name: new }, status: { port: 30001 } }
---
name: A rule in CEL
objects:
  - { apiVersion: apps/v1, kind: Deployment, metadata: { namespace: a, name: one }, spec: { replicas: 1 } }
  - { apiVersion: apps/v1, kind: Deployment, metadata: { namespace: a, name: two }, spec: { replicas: 2 } }
  - apiVersion: example.com/v1
    kind: Check
    metadata: { namespace: a, name: spare }
    spec: { expression: object.spec.replicas >= 2 }
expect:
  objects:
    - { apiVersion: example.com/v1, kind: Check, metadata: { namespace: a, name: spare }, status: { failing: [one] } }
steps:
  - patch:
      { apiVersion: example.com/v1, kind: Check, metadata: { namespace: a, name: spare }, spec: { expression: "1 +" } }
    expect:
      objects:
        - apiVersion: example.com/v1
          kind: Check
          metadata: { namespace: a, name: spare }
          status: { failing: null, error: { $matches: Unexpected } }
