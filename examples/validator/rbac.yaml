---
apiVersion: v1
kind: Namespace
metadata: {name: validation}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: gpu-validator, namespace: validation}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: gpu-validator, namespace: validation}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [create, get, deletecollection]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: gpu-validator, namespace: validation}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gpu-validator}
subjects:
  - {kind: ServiceAccount, name: gpu-validator, namespace: validation}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: gpu-validator}
rules:
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: gpu-validator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gpu-validator}
subjects:
  - {kind: ServiceAccount, name: gpu-validator, namespace: validation}
