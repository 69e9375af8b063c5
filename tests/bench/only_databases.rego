# For OPA, as a peer: a ConfigMap's controller must be a Database.
package system

main := {
	"apiVersion": "admission.k8s.io/v1",
	"kind": "AdmissionReview",
	"response": response,
}

faults contains message if {
	input.request.kind.kind == "ConfigMap"
	some owner in input.request.object.metadata.ownerReferences
	owner.controller
	not is_database(owner)
	message := sprintf("only-databases: %s %q must not control this ConfigMap", [owner.kind, owner.name])
}

is_database(owner) if {
	owner.kind == "Database"
	startswith(owner.apiVersion, "example.com/")
}

response := {"uid": input.request.uid, "allowed": true} if {
	count(faults) == 0
} else := {"uid": input.request.uid, "allowed": false, "status": {"code": 403, "message": concat("; ", faults)}}
