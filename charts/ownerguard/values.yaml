# Deny and patch nothing, and warn about what would have been.
observe: false
# What is enforced even while observing.
enforce:
  # Rules and policies, everywhere. `protected` covers the label and all `protect` policies.
  rules: [protected]
  # Everything, in these namespaces. A name may end in *.
  namespaces: []
  # And in those with these labels, such as {matchLabels: {ownerguard: enforce}}. Empty means none.
  namespaceSelector: {}
# Keeps the disk of a deleted claim for a while, so that `ownerguard trash restore` can bring it back. Off while observing.
trash:
  enabled: true
  # A volume is kept for as long as it had existed: at least an hour, and at most this.
  keepFor: 72h
  # The most that the annotation ownerguard.dev/keep-for on a claim or a Namespace can ask for.
  maxKeepFor: 720h
# A rule's or policy's mode, such as {no-controller: warn}. `ownerguard explain` lists the names.
modes: {}
# Repairs, such as {clickhouse-volume-owner: on}.
repairs: {}
# Your policies, by file name. Each is a document, or the text of a file (--set-file policies.NAME=FILE).
policies: {}
# The CRDs of OwnerPolicy, StatusPolicy and Exception. `helm uninstall` keeps them, and so your objects.
crds:
  install: true
# Restore tools, whose dead references are stripped in place of denied.
restoreUsers: []
# Never judged. A name may end in *. kube-system, openshift-* and the release's namespace always are exempt.
exempt:
  namespaces: []
  users: []
  groups: []
# The API groups to guard, for clusters that refuse wildcard webhooks. Empty means all; the core group is "".
apiGroups: []
# The only resources to guard, such as [persistentvolumeclaims, statefulsets.apps], for clusters that refuse a wildcard
# there too. Empty means all.
guardedResources: []

# What the API server does when it gets no answer. With Fail, writes that touch owners or status stop.
failurePolicy: Ignore
timeoutSeconds: 2
# Where the API server reaches a server outside the cluster, such as https://guard.example.com:8443.
url: ""

image:
  repository: ownerguard
  # The chart's appVersion, if empty.
  tag: ""
  # Wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2
resources:
  requests: {cpu: 100m, memory: 64Mi}
  # Enough for the largest bodies that the server takes at once. No CPU limit: throttling would delay writes.
  limits: {memory: 1Gi}
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1
# Where empty, replicas spread over nodes and zones as far as they can.
topologySpreadConstraints: []
affinity: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
podAnnotations: {}
podLabels: {}
# These two are added to what the restricted Pod Security level needs.
podSecurityContext: {}
securityContext: {}
# More flags for `ownerguard serve`.
extraArgs: []

# For overlay networks that the API server cannot reach into. It needs the privileged Pod Security level, and ports
# that are free on the nodes.
hostNetwork: false
ports:
  webhook: 8443
  metrics: 8080
service:
  port: 443
# Leave the group of mounted files to OpenShift. It is detected, except by `helm template`.
openShift: false

certificates:
  # By default the replicas make and renew their own, with this lifetime.
  lifetime: 8760h
  # How long a CA is trusted before and after its use.
  caOverlap: 5m
  # Or: a Secret of yours with tls.crt, tls.key and, unless the certificate is self-signed, ca.crt.
  existingSecret: ""
  # Or: cert-manager, with a self-signed Issuer unless one is named.
  certManager:
    enabled: false
    issuerRef: {}
  # PEM. Require a client certificate from this CA. The API server must first be set up to send one.
  clientCa: ""

rbac:
  # The API groups in which owners may be looked up. One in any other is unknown, and its write is allowed. Claims,
  # volumes, Namespaces, StatefulSets and CRDs can always be read, as protection needs them.
  listApiGroups: ["*"]
  # The owners that may be read by name, where listApiGroups has their group. A fresh read of any other is a list, which
  # waits about 100 ms on a current etcd: add the kinds that own your volumes. This list replaces the default one.
  getResources:
    - namespaces
    - persistentvolumeclaims
    - persistentvolumes
    - pods
    - customresourcedefinitions.apiextensions.k8s.io
    - replicationcontrollers
    - daemonsets.apps
    - deployments.apps
    - replicasets.apps
    - statefulsets.apps
    - cronjobs.batch
    - jobs.batch
    - ingresses.networking.k8s.io
    - gateways.gateway.networking.k8s.io
    - postgresqls.acid.zalan.do
    - clusters.apps.kubeblocks.io
    - components.apps.kubeblocks.io
    - instancesets.workloads.kubeblocks.io
    - configurations.apps.kubeblocks.io
    - componentparameters.parameters.kubeblocks.io
    - parameters.parameters.kubeblocks.io
    - clickhouseinstallations.clickhouse.altinity.com
    - clickhousekeeperinstallations.clickhouse-keeper.altinity.com
    - clusters.cluster.x-k8s.io
    - clusterclasses.cluster.x-k8s.io
    - machinedeployments.cluster.x-k8s.io
    - machinepools.cluster.x-k8s.io
    - machines.cluster.x-k8s.io
    - machinesets.cluster.x-k8s.io
    - kubeadmconfigs.bootstrap.cluster.x-k8s.io
    - kubeadmcontrolplanes.controlplane.cluster.x-k8s.io
    - clusterresourcesets.addons.cluster.x-k8s.io
    - certificaterequests.cert-manager.io
    - certificates.cert-manager.io
    - orders.acme.cert-manager.io
    - cephclusters.ceph.rook.io
    - datavolumes.cdi.kubevirt.io
    - dataimportcrons.cdi.kubevirt.io
    - virtualmachineinstances.kubevirt.io
    - virtualmachines.kubevirt.io
    - elasticsearches.elasticsearch.k8s.elastic.co
    - clusterexternalsecrets.external-secrets.io
    - externalsecrets.external-secrets.io
    - mariadbs.k8s.mariadb.com
    - maxscales.k8s.mariadb.com
    - kafkanodepools.kafka.strimzi.io
    - kafkas.kafka.strimzi.io
    - kafkausers.kafka.strimzi.io
    - strimzipodsets.core.strimzi.io
    - mongodbcommunity.mongodbcommunity.mongodb.com
    - alertmanagers.monitoring.coreos.com
    - prometheuses.monitoring.coreos.com
    - thanosrulers.monitoring.coreos.com
    - postgresclusters.postgres-operator.crunchydata.com
    - backups.postgresql.cnpg.io
    - clusters.postgresql.cnpg.io
    - scheduledbackups.postgresql.cnpg.io
    - perconaservermongodbs.psmdb.percona.com
    - perconaservermysqls.ps.percona.com
    - perconaxtradbclusterbackups.pxc.percona.com
    - perconaxtradbclusters.pxc.percona.com
    - rabbitmqclusters.rabbitmq.com
    - containerstoragemodules.storage.dell.com

# Keeps lookups out of the queue in which the writes that wait for them hold their seats.
flowSchema:
  enabled: true
  priorityLevel: workload-high
  matchingPrecedence: 1000

# These two need the Prometheus operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
# A ConfigMap with dashboard.json, for the sidecar of Grafana's chart.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

# A CronJob that stores the findings of `ownerguard audit` as PolicyReports. It needs the CRDs of wgpolicyk8s.io.
audit:
  enabled: false
  schedule: "17 * * * *"

# Lets in nothing but the two ports. An empty list of peers means anyone.
networkPolicy:
  enabled: false
  webhookFrom: []
  metricsFrom: []
