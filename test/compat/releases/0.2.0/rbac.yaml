# Source: reconcilium/templates/rbac.yaml
# What the host needs with no plugin installed. `reconcilium rbac --host-account` prints what each plugin adds.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "reconcilium"
  namespace: "reconcilium-system"
  labels:
    app.kubernetes.io/name: reconcilium
    app.kubernetes.io/instance: "reconcilium"
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
---
# Source: reconcilium/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "reconcilium"
  labels:
    app.kubernetes.io/name: reconcilium
    app.kubernetes.io/instance: "reconcilium"
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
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
# Source: reconcilium/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "reconcilium"
  labels:
    app.kubernetes.io/name: reconcilium
    app.kubernetes.io/instance: "reconcilium"
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "reconcilium" }
subjects:
  - { kind: ServiceAccount, namespace: "reconcilium-system", name: "reconcilium" }
---
# Source: reconcilium/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "reconcilium"
  namespace: "reconcilium-system"
  labels:
    app.kubernetes.io/name: reconcilium
    app.kubernetes.io/instance: "reconcilium"
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
rules:
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update, delete] }
  # The records of the finalizers and kinds that each plugin has used, and its last good module.
  - { apiGroups: [""], resources: [configmaps], verbs: [get, list, create, update, delete] }
  # The certificates and tokens that the replicas share.
  - {
      apiGroups: [""],
      resources: [secrets],
      resourceNames: [reconcilium-webhooks],
      verbs: [get, list, watch, create, patch],
    }
---
# Source: reconcilium/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "reconcilium"
  namespace: "reconcilium-system"
  labels:
    app.kubernetes.io/name: reconcilium
    app.kubernetes.io/instance: "reconcilium"
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/managed-by: Helm
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: "reconcilium" }
subjects:
  - { kind: ServiceAccount, namespace: "reconcilium-system", name: "reconcilium" }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: ops
  name: sample
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reconcilium:plugin:sample
rules:
  - apiGroups: [compat.example.com]
    resources: [widgets]
    verbs: [get, list, patch]
  - apiGroups: [compat.example.com]
    resources: [widgets/status]
    verbs: [patch]
  - apiGroups: [compat.example.com]
    resources: [widgets/finalizers]
    verbs: [update]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [parts.example.com]
    resources: ["*"]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [gizmos.compat.example.com]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reconcilium:plugin:sample
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: reconcilium:plugin:sample
subjects:
  - kind: ServiceAccount
    namespace: ops
    name: sample
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reconcilium:plugin:sample
  namespace: shop
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reconcilium:plugin:sample
  namespace: shop
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: reconcilium:plugin:sample
subjects:
  - kind: ServiceAccount
    namespace: ops
    name: sample
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reconcilium:plugin:sample
  namespace: elsewhere
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reconcilium:plugin:sample
  namespace: elsewhere
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: reconcilium:plugin:sample
subjects:
  - kind: ServiceAccount
    namespace: ops
    name: sample
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reconcilium:host:sample
rules:
  - apiGroups: [compat.example.com]
    resources: [widgets]
    verbs: [get, list, watch]
  - apiGroups: [parts.example.com]
    resources: ["*"]
    verbs: [get, list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [reconcilium.reconcilium-system]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reconcilium:host:sample
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: reconcilium:host:sample
subjects:
  - kind: ServiceAccount
    namespace: reconcilium-system
    name: reconcilium
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reconcilium:host:sample
  namespace: shop
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reconcilium:host:sample
  namespace: shop
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: reconcilium:host:sample
subjects:
  - kind: ServiceAccount
    namespace: reconcilium-system
    name: reconcilium
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reconcilium:host:sample
  namespace: elsewhere
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reconcilium:host:sample
  namespace: elsewhere
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: reconcilium:host:sample
subjects:
  - kind: ServiceAccount
    namespace: reconcilium-system
    name: reconcilium
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reconcilium:host:sample
  namespace: ops
rules:
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [sample]
    verbs: [impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reconcilium:host:sample
  namespace: ops
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: reconcilium:host:sample
subjects:
  - kind: ServiceAccount
    namespace: reconcilium-system
    name: reconcilium
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reconcilium:host:sample
  namespace: reconcilium-system
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [reconcilium-webhooks]
    verbs: [get, list, watch, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reconcilium:host:sample
  namespace: reconcilium-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: reconcilium:host:sample
subjects:
  - kind: ServiceAccount
    namespace: reconcilium-system
    name: reconcilium
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: ops
  name: reloader
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reconcilium:plugin:reloader
rules:
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [list, patch]
  - apiGroups: [apps]
    resources: [deployments/status, statefulsets/status, daemonsets/status]
    verbs: [patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reconcilium:plugin:reloader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: reconcilium:plugin:reloader
subjects:
  - kind: ServiceAccount
    namespace: ops
    name: reloader
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reconcilium:host:reloader
rules:
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reconcilium:host:reloader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: reconcilium:host:reloader
subjects:
  - kind: ServiceAccount
    namespace: reconcilium-system
    name: reconcilium
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reconcilium:host:reloader
  namespace: ops
rules:
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [reloader]
    verbs: [impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reconcilium:host:reloader
  namespace: ops
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: reconcilium:host:reloader
subjects:
  - kind: ServiceAccount
    namespace: reconcilium-system
    name: reconcilium
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: ops
  name: mirror
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reconcilium:plugin:mirror
  namespace: shared
rules:
  - apiGroups: [""]
    resources: [secrets/finalizers, configmaps/finalizers]
    verbs: [update]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reconcilium:plugin:mirror
  namespace: shared
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: reconcilium:plugin:mirror
subjects:
  - kind: ServiceAccount
    namespace: ops
    name: mirror
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reconcilium:plugin:mirror
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [get, list, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reconcilium:plugin:mirror
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: reconcilium:plugin:mirror
subjects:
  - kind: ServiceAccount
    namespace: ops
    name: mirror
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reconcilium:host:mirror
rules:
  - apiGroups: [""]
    resources: [namespaces, secrets, configmaps]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reconcilium:host:mirror
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: reconcilium:host:mirror
subjects:
  - kind: ServiceAccount
    namespace: reconcilium-system
    name: reconcilium
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reconcilium:host:mirror
  namespace: ops
rules:
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [mirror]
    verbs: [impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reconcilium:host:mirror
  namespace: ops
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: reconcilium:host:mirror
subjects:
  - kind: ServiceAccount
    namespace: reconcilium-system
    name: reconcilium
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: ops
  name: janitor
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reconcilium:plugin:janitor
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, delete]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reconcilium:plugin:janitor
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: reconcilium:plugin:janitor
subjects:
  - kind: ServiceAccount
    namespace: ops
    name: janitor
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reconcilium:host:janitor
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reconcilium:host:janitor
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: reconcilium:host:janitor
subjects:
  - kind: ServiceAccount
    namespace: reconcilium-system
    name: reconcilium
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reconcilium:host:janitor
  namespace: ops
rules:
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [janitor]
    verbs: [impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reconcilium:host:janitor
  namespace: ops
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: reconcilium:host:janitor
subjects:
  - kind: ServiceAccount
    namespace: reconcilium-system
    name: reconcilium
