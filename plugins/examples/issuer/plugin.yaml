abi: 1
name: issuer
version: 1.0.0
description: Signs cert-manager's CertificateRequests with a CA from a Secret.
language: typescript
crds: [crd.yaml]
reconcilers:
  - { name: issuer, for: { apiVersion: example.com/v1, kind: CAIssuer } }
  - { name: request, for: { apiVersion: cert-manager.io/v1, kind: CertificateRequest } }
reads:
  - { apiVersion: example.com/v1, kind: CAIssuer }
  - { apiVersion: v1, kind: Secret, fieldSelector: type=kubernetes.io/tls }
