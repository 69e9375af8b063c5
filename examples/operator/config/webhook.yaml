apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: queue-defaults}
webhooks:
  - name: defaults.operator.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {namespace: system, name: webhook, path: /mutate-operator-example-com-v1-queue}
    rules:
      - {apiGroups: [operator.example.com], apiVersions: [v1], resources: [queues], operations: [CREATE, UPDATE]}
