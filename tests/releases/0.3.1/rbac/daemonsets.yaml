---
# What daemonset_redeploy needs beyond noleak-cleanup. Whoever may create a DaemonSet can run anything on every node,
# so this file binds nothing: bind the role in the DaemonSet's namespace only. See docs/privileges.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: noleak-daemonsets
rules:
  # update is used only for a dry run, when a quota leaves no room to dry-run a create.
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [create, patch, update]
  # A live DaemonSet's definition is saved between delete and create.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, create, update, delete]
---
# Only for mark_silent_unknown. Bind it with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: noleak-node-conditions
rules:
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
