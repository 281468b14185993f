apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: caissuers.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: CAIssuer, plural: caissuers }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      additionalPrinterColumns:
        - { name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status' }
        - { name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message' }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [secretName]
              properties:
                secretName: { type: string, description: A kubernetes.io/tls Secret with the CA and its key. }
            status: { type: object, x-kubernetes-preserve-unknown-fields: true }
