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
