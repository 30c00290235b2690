apiVersion: v2
name: everzone
description: A server for persistent multiplayer worlds
version: 0.1.0
appVersion: 0.1.0
# A zone takes its id from the pod-index label.
kubeVersion: ">=1.28.0-0"
