apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication:
  x509: {clientCAFile: "@STATE@/pki/ca.crt"}
authorization: {mode: AlwaysAllow}
clusterDNS: ["@NODE_IP@"]
clusterDomain: cluster.local
resolvConf: ""
volumePluginDir: "@STATE@/plugins"
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
makeIPTablesUtilChains: false
# Makes the kubelet put up with limits and scores that it may not set.
featureGates: {KubeletInUserNamespace: true}
# The disk is the machine's, and an image that is collected cannot be pulled again.
evictionHard: {memory.available: 100Mi}
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false
