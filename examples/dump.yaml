# A small cluster as `kubectl get -o yaml` prints it, cut down to the fields that matter. Try:
#   ownerguard impact sts/db -n shop -f examples/dump.yaml
#   ownerguard audit -f examples/dump.yaml --fix
apiVersion: v1
kind: List
items:
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com, uid: uid-crd}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop, uid: uid-shop}}
  - {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: shop, uid: uid-db}}
  - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop, uid: uid-web}}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: db-0
      namespace: shop
      uid: uid-pod
      ownerReferences: [&db {apiVersion: apps/v1, kind: StatefulSet, name: db, uid: uid-db, controller: true}]
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data-db-0, namespace: shop, uid: uid-claim, finalizers: [kubernetes.io/pvc-protection], ownerReferences: [*db]}
    spec: {volumeName: pv-1}
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: pv-1, uid: uid-volume}
    spec: {persistentVolumeReclaimPolicy: Delete}
  - apiVersion: v1
    kind: Secret
    metadata:
      name: credentials
      namespace: shop
      uid: uid-secret
      ownerReferences: [*db, {apiVersion: apps/v1, kind: Deployment, name: web, uid: uid-web}]
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: web-settings
      namespace: shop
      uid: uid-settings
      ownerReferences: [{apiVersion: apps/v1beta2, kind: Deployment, name: web, uid: uid-web, controller: true}]
