# Headless, since each replica has metrics of its own.
apiVersion: v1
kind: Service
metadata: {{- include "reconcilium.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "reconcilium.selector" . | nindent 4 }}
  ports:
    - { name: metrics, port: 8080, targetPort: http }
