apiVersion: v1
kind: Service
metadata:
  name: capacity-exporter
  namespace: capacity-exporter
  labels:
    app.kubernetes.io/name: capacity-exporter
spec:
  selector:
    app.kubernetes.io/name: capacity-exporter
  ports:
    - {name: metrics, port: 9847, targetPort: metrics}
