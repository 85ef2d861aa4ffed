# kubeadm only makes the certificates and the kubeconfig.
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint:
  advertiseAddress: "@NODE_IP@"
nodeRegistration:
  criSocket: unix:///run/containerd/containerd.sock
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
certificatesDir: "@STATE@/pki"
encryptionAlgorithm: ECDSA-P256
networking:
  serviceSubnet: "@SERVICE_RANGE@"
