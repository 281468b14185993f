# The demo's clusters, and what it shows of each plugin. A table is done once it has `rows` rows and no empty cell.
clusters:
  - name: hub
    crds: [clusters, clusteroverridepolicies, works, managedclusters, manifestworks]
    plugins:
      - { name: namespace-sync }
      - { name: webapp, example: true }
      - { name: janitor, set: ["kinds=[{apiVersion: batch/v1, kind: Job}]"] }
  - name: managed
    crds: [clusterclaims]
    connections: [hub]
    plugins:
      - { name: manifest-work, set: [clusterName=edge-1] }
      - { name: cluster-claims, set: [clusterName=edge-1] }
      - { name: reloader }
stops:
  - title: namespace-sync made a Work for each namespace and Cluster, with a policy's overrides
    from: { cluster: hub, apiVersion: work.karmada.io/v1alpha1, plural: works }
    items: .items[*]
    rows: 4
    columns:
      NAMESPACE: .metadata.namespace
      WORK: .metadata.name
      QUOTA: .spec.workload.manifests[*].metadata.labels.quota
    suggestion: Add a namespace, promote a cluster, change the policy, and see the Works follow
    commands:
      - hub create namespace billing
      - hub label clusters tokyo tier=gold
      - |-
        hub patch clusteroverridepolicy quota --type json -p '[{"op":"replace","path":"/spec/overrideRules/0/overriders/labelsOverrider/0/value/quota","value":"medium"},{"op":"replace","path":"/spec/overrideRules/1/overriders/labelsOverrider/0/value/quota","value":"huge"}]'
      - hub get works -A -o 'custom-columns=IN:.metadata.namespace,WORK:.metadata.name,QUOTA:..labels.quota'
  - title: manifest-work applied the hub's ManifestWork to the managed cluster
    from: { cluster: hub, apiVersion: work.open-cluster-management.io/v1, plural: manifestworks }
    items: .items[*].status.resourceStatus.manifests[*]
    rows: 3
    columns:
      KIND: .resourceMeta.kind
      NAME: .resourceMeta.name
      APPLIED: .conditions[?(@.reason=="AppliedManifestComplete")].status
      AVAILABLE: .conditions[?(@.reason=="ResourceAvailable")].status
    suggestion: Delete what a work applied, and see it come back
    commands:
      - managed -n shop delete deployment web --wait=false
      - managed -n shop get deployments
  - title: reloader stamped the Deployment's Pods with a hash of their config
    from: { cluster: managed, apiVersion: apps/v1, plural: deployments }
    items: .items[*]
    rows: 1
    columns:
      DEPLOYMENT: .metadata.name
      CONFIG HASH: .spec.template.metadata.annotations['reconcilium.dev/config-hash']
    suggestion: Edit the config, and see the hash change and the hub hear of it
    commands:
      - |-
        managed -n shop patch configmap settings -p '{"data":{"colour":"blue"}}'
      - managed -n shop get deployment web -o 'custom-columns=PODS:.spec.template.metadata.annotations'
      - hub -n edge-1 get manifestwork shop -o 'custom-columns=COLOUR:.status..fieldValue.string'
  - title: cluster-claims reported the managed cluster's claims to the hub
    from: { cluster: hub, apiVersion: cluster.open-cluster-management.io/v1, plural: managedclusters }
    items: .items[*].status.clusterClaims[*]
    rows: 2
    columns:
      CLAIM: .name
      VALUE: .value
    suggestion: Change a claim, and read it on the hub
    commands:
      - |-
        managed patch clusterclaim city --type merge -p '{"spec":{"value":"bergen"}}'
      - hub get managedcluster edge-1 -o 'custom-columns=CLAIMS:.status.clusterClaims[*].value'
  - title: webapp's admission hooks gave one WebApp its defaults, and denied another
    first:
      plugin: webapp
      denied:
        apiVersion: example.com/v1
        kind: WebApp
        metadata: { namespace: payments, name: refunds }
        spec: { image: example.com/refunds:1.0, configMap: missing }
      allowed:
        apiVersion: example.com/v1
        kind: WebApp
        metadata: { namespace: payments, name: checkout }
        spec: { image: example.com/checkout:1.4 }
    from: { cluster: hub, apiVersion: example.com/v1, plural: webapps }
    items: .items[*]
    rows: 1
    columns:
      WEBAPP: .metadata.name
      PORT: .spec.port
      REPLICAS: .spec.replicas
    suggestion: Make an edit that the hook denies, and read the WebApp through its conversion
    commands:
      - |-
        hub -n payments patch webapp checkout --type merge -p '{"spec":{"configMap":"absent"}}'
      - hub -n payments get webapps.v2.example.com -o 'custom-columns=SCALE:.spec.scale'
  - title: janitor's new config would delete what the old one keeps, so it is held and the old one works on
    first:
      plugin: janitor
      upgrade: { set: ["kinds=[{apiVersion: batch/v1, kind: Job}, {apiVersion: v1, kind: ConfigMap}]"] }
    from: { cluster: hub, apiVersion: reconcilium.dev/v1alpha1, plural: plugins }
    items: .items[?(@.metadata.name=="janitor")]
    rows: 1
    columns:
      PLUGIN: .metadata.name
      REASON: .status.conditions[?(@.type=="Ready")].reason
      DELETIONS: .status.held.deletions
      TOKEN: .status.held.token
    suggestion: Approve the held upgrade, and see the expired ConfigMaps go
    commands:
      - hub annotate plugin janitor reconcilium.dev/approve=<TOKEN>
      - hub -n search get configmaps
