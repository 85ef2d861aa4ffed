# A throwaway S3 server. Its keys guard nothing but this demo.
apiVersion: v1
kind: Secret
metadata: {name: lake-s3}
stringData:
  AWS_ACCESS_KEY_ID: demo
  AWS_SECRET_ACCESS_KEY: demo-secret
---
apiVersion: v1
kind: Pod
metadata:
  name: seaweedfs
  labels: {app: seaweedfs}
spec:
  enableServiceLinks: false
  terminationGracePeriodSeconds: 1
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: seaweedfs
      image: localhost/seaweedfs:4.18
      args:
        - server
        - -dir=/tmp
        - -ip=127.0.0.1
        - -master.telemetry=false
        - -master.peers=none
        - -master.volumeSizeLimitMB=64
        - -volume.max=32
        - -volume.minFreeSpace=0
        - -s3
        - -s3.ip.bind=0.0.0.0
      envFrom:
        - secretRef: {name: lake-s3}
      readinessProbe:
        tcpSocket: {port: 8333}
        periodSeconds: 1
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata: {name: seaweedfs}
spec:
  selector: {app: seaweedfs}
  ports:
    - {name: s3, port: 8333}
