image:
  # Build it from deploy/Dockerfile, and push it where your cluster can pull it.
  repository: ""
  # The chart's appVersion by default. A digest, if given, is used in its place.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2
# 1: one replica works and the others stand by. More: objects are spread over the replicas.
shards: 1

logLevel: info
# Requests a second to each cluster. 0 is no limit.
kubeApiQps: 0

# The deletion limit of each Plugin that has no spec.maxDeletions. null is no limit.
maxDeletions: null

webhooks:
  # Serves plugins' admission hooks and conversions. The host gains the right to patch any CRD.
  enabled: false
  # The API server must reach this port on the Pods. A private GKE cluster's firewall lets 10250 through.
  port: 9443
  # The host makes and rotates its own certificate, unless one of these is set.
  # A cert-manager issuer, such as { kind: ClusterIssuer, name: internal-ca }.
  issuerRef: {}
  # A Secret with tls.crt, tls.key and ca.crt, for RELEASE-webhooks.NAMESPACE.svc.
  certSecret: ""

# Cosign public keys in PEM. With any, only registry modules that one of them signed are admitted.
trustKeys: []

# Other clusters that Plugins may be granted. Each names a Secret in this namespace that holds a kubeconfig.
# - { name: hub, secret: hub-kubeconfig, key: kubeconfig, context: admin }
clusters: []

# The volume for pulled modules. The default, an emptyDir, outlasts a restart of the container, but not the Pod.
# persistentVolumeClaim: { claimName: modules }
cacheVolume: {}

extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

serviceAccount:
  annotations: {}

# The heap's limit follows limits.memory, unless extraEnv sets NODE_OPTIONS.
resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 1Gi }

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
# Set these to null where the platform assigns the IDs, as OpenShift does.
runAsUser: 1000
fsGroup: 1000
