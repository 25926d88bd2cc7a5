---
# For an account that is bound in single namespaces, on Kubernetes 1.36 and later. See docs/privileges.md.
# Deallocating a DRA claim needs this right cluster-wide. Alone it allows nothing: the account also needs
# resourceclaims/status in the claim's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: noleak-claims
rules:
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims/binding]
    verbs: [patch]
