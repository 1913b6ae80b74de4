apiVersion: v1
kind: Service
metadata:
  name: capacity-observer
  namespace: capacity-exporter
  labels:
    app.kubernetes.io/name: capacity-observer
spec:
  selector:
    app.kubernetes.io/name: capacity-observer
  ports:
    - {name: metrics, port: 9848, targetPort: metrics}
