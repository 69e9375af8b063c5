# A volume whose owner does not exist. Kubernetes alone stores it and deletes it at once; ownerguard refuses it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: orders-data
  ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: orders
      uid: 7d1f0c52-9a43-4b1e-8c55-2f6b3e0a91d4
      controller: true
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
