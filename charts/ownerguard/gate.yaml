# The spec of the trash's gate, for the chart and for the program, which embeds it.
# No provisioner erases a disk before its volume is Released. So the API server alone can keep it, with no server running.
failurePolicy: Fail
# With its defaults, as Kubernetes compares it as one field, and a second tool that applies it would meet a conflict.
matchConstraints:
  matchPolicy: Equivalent
  namespaceSelector: {}
  objectSelector: {}
  resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [UPDATE]
      resources: [persistentvolumes, persistentvolumes/status]
      scope: "*"
validations:
  - reason: Forbidden
    message: >-
      ownerguard trash: Kubernetes would now erase this volume's disk, so it waits for the trash. `ownerguard trash`
      lists it, and can restore or purge it
    expression: >-
      object.?status.?phase.orValue("") != "Released" || oldObject.?status.?phase.orValue("") == "Released" ||
      oldObject.?spec.?persistentVolumeReclaimPolicy.orValue("Retain") == "Retain" ||
      oldObject.?metadata.?annotations[?"ownerguard.dev/let-go"].orValue("") == oldObject.?spec.?claimRef.?uid.orValue("-")
  # A running server mends such a write, and so it never gets here.
  - reason: Forbidden
    message: >-
      ownerguard trash: this volume is in the trash, and with any reclaim policy but Retain Kubernetes would erase its
      disk at once. Use `ownerguard trash restore`, or `purge` to erase it
    expression: >-
      !oldObject.?metadata.?labels[?"ownerguard.dev/trashed"].hasValue() ||
      oldObject.?spec.?persistentVolumeReclaimPolicy.orValue("") != "Retain" ||
      !(oldObject.?status.?phase.orValue("") in ["Released", "Failed"]) ||
      object.?spec.?persistentVolumeReclaimPolicy.orValue("Retain") == "Retain" ||
      object.?metadata.?annotations[?"ownerguard.dev/let-go"].orValue("") == object.?spec.?claimRef.?uid.orValue("-")
