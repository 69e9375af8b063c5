apiVersion: v2
name: ownerguard
description: Protects data from deletes, checks and repairs owner references, and refuses stale status.
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.30.0-0"
