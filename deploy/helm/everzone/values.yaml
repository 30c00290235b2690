# The image that the Dockerfile builds, in a registry that the cluster can reach. It has no default.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# The text of cluster.toml: give it with --set-file config=cluster.toml.
# Its zones.count is the number of zone pods.
config: ""

# A Secret of your own, with the keys admin-token and link-secret. Without one, the chart makes
# it at the first install. Name one if you render with `helm template`, as Argo CD does.
existingSecret: ""

# Runs no pod, and keeps the volumes: for work on a stopped world, such as a reshard.
stopped: false

logFormat: json

zone:
  # Neither of these two can be changed by an upgrade.
  storage: 10Gi
  storageClass: ""
  resources:
    requests: { cpu: 500m, memory: 512Mi }
  # Added to the container's, as in a pod.
  env: []
  nodeSelector: {}
  tolerations: []

gateway:
  replicas: 2
  serviceType: ClusterIP
  resources:
    requests: { cpu: 500m, memory: 512Mi }
  env: []
  nodeSelector: {}
  tolerations: []

ingress:
  # Naming a host makes an Ingress.
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

# Only this release's pods may reach a zone, whose links are not encrypted.
networkPolicy: true

# For the Prometheus Operator: scrapes each gateway.
podMonitor:
  enabled: false
  labels: {}
  # A Secret whose key `token` holds a viewer's token. Without one, it scrapes with the admin token.
  tokenSecret: ""
