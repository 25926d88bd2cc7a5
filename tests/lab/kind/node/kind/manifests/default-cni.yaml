---
# The node's routes replace a network add-on, but kind fails on a manifest with no object in it.
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: kube-system
  name: static-pod-network
