"""A real Kubernetes control plane on loopback, for the demo, the playground and the cluster tests."""
