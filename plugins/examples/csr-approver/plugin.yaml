abi: 1
name: csr-approver
version: 1.0.0
description: Approves a kubelet's request for a serving certificate if its names are its Node's, and denies others.
config:
  type: object
  additionalProperties: false
  properties:
    allowedAddresses:
      description: Globs for the names and IP addresses that nodes may have, such as "*.nodes.example.com" and "10.1.*".
      type: array
      items: { type: string }
      default: ["*"]
x-requests: &requests
  apiVersion: certificates.k8s.io/v1
  kind: CertificateSigningRequest
  fieldSelector: spec.signerName=kubernetes.io/kubelet-serving
reconcilers:
  - { name: request, for: *requests }
reads:
  - { apiVersion: v1, kind: Node }
  - { apiVersion: v1, kind: Service, namespace: default, name: kubernetes }
  - { apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, namespace: default, name: kubernetes }
patches:
  - { <<: *requests, subresources: [approval] }
