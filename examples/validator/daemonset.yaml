---
# Build an image with the kubernetes package and the two Python files beside this one, and apply rbac.yaml once.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gpu-validator
  namespace: validation
spec:
  selector:
    matchLabels: {app: gpu-validator}
  template:
    metadata:
      labels: {app: gpu-validator}
    spec:
      serviceAccountName: gpu-validator
      nodeSelector: {nvidia.com/gpu.present: "true"}
      terminationGracePeriodSeconds: 60
      containers:
        - name: validator
          image: registry.example.com/gpu-validator:1
          command: [python, /app/validator.py]
          env:
            - {name: CHECK_IMAGE, value: "registry.example.com/cuda:12"}
            - {name: CHECK_COMMAND, value: nvidia-smi}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
