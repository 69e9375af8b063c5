apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.operator.example.com}
spec:
  group: operator.example.com
  names: {kind: Queue, plural: queues}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: integer}
            status:
              type: object
              properties:
                observedGeneration: {type: integer}
                phase: {type: string}
                endpoint: {type: string}
                lastChecked: {type: string, format: date-time}
                conditions: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}
