abi: 1
name: cluster-claims
version: 1.0.0
config:
  type: object
  additionalProperties: false
  required: [clusterName]
  properties:
    clusterName:
      description: The name of this cluster's ManagedCluster on the hub.
      type: string
      minLength: 1
    maxCustomClusterClaims:
      description: How many claims without a reserved name are reported.
      type: integer
      minimum: 0
      default: 20
    reservedSuffixes:
      description: A claim whose name ends in one of these counts as reserved.
      type: array
      items: { type: string, minLength: 1 }
      default: []
    clusterProperties:
      description: Also report ClusterProperties, which win over a claim of the same name.
      type: boolean
      default: false
reconcilers:
  - name: managedcluster
    for:
      cluster: hub
      apiVersion: cluster.open-cluster-management.io/v1
      kind: ManagedCluster
      name: ${clusterName}
      select:
        - .status.clusterClaims
        - .status.conditions[?(@.type=="ManagedClusterJoined")].status
reads:
  - { apiVersion: cluster.open-cluster-management.io/v1alpha1, kind: ClusterClaim }
  - { apiVersion: about.k8s.io/v1alpha1, kind: ClusterProperty }
