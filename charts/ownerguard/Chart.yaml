apiVersion: v2
name: ownerguard
description: Checks and repairs owner references, and refuses status written from a stale read.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
