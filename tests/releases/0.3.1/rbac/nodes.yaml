---
# For an account that is bound in single namespaces: a RoleBinding cannot grant nodes. See docs/privileges.md.
# Without it, daemonset_redeploy must judge from a node's pods whether the node is lost.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: noleak-nodes
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list]
