abi: 1
name: issuer
version: 1.0.0
reconcilers:
  - name: request
    for: { apiVersion: cert-manager.io/v1, kind: CertificateRequest, select: [.spec.issuerRef] }
reads:
  - { apiVersion: testing.cert-manager.io/api, kind: TestIssuer }
  - { apiVersion: testing.cert-manager.io/api, kind: TestClusterIssuer }
