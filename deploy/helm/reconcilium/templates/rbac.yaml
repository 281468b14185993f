# What the host needs with no plugin installed. `reconcilium rbac --host-account` prints what each plugin adds.
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "reconcilium.metadata" . | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "reconcilium.labels" . | nindent 4 }}
rules:
  - { apiGroups: [reconcilium.dev], resources: [plugins], verbs: [list, watch] }
  - { apiGroups: [reconcilium.dev], resources: [plugins/status], verbs: [patch] }
  # Each read by a plugin is backed by a review, which is asked again when RBAC changes.
  - { apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create] }
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings, clusterroles, clusterrolebindings]
    verbs: [list, watch]
  # Warnings about failed calls go beside the object, in any namespace.
  - { apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch] }
  # Its UID tells this cluster from others.
  - { apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- include "reconcilium.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name | quote }} }
subjects:
  - { kind: ServiceAccount, namespace: {{ .Release.Namespace | quote }}, name: {{ .Release.Name | quote }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "reconcilium.metadata" . | nindent 2 }}
rules:
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update, delete] }
  # The records of the finalizers and kinds that each plugin has used, its sent requests and its last good module.
  - { apiGroups: [""], resources: [configmaps], verbs: [get, list, create, update, delete] }
  {{- if (.Values.webhooks).enabled }}
  # The certificates and tokens that the replicas share.
  - { apiGroups: [""], resources: [secrets], resourceNames: [reconcilium-webhooks], verbs: [get, list, watch, create, patch] }
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "reconcilium.metadata" . | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name | quote }} }
subjects:
  - { kind: ServiceAccount, namespace: {{ .Release.Namespace | quote }}, name: {{ .Release.Name | quote }} }
