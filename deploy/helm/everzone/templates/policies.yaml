{{- $name := include "everzone.name" . }}
{{- range list "zone" "gateway" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}-{{ . }}
  labels: {{- include "everzone.labels" $ | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "everzone.labels" $ | nindent 6 }}
      app.kubernetes.io/component: {{ . }}
{{- end }}
{{- if .Values.networkPolicy }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}-zone
  labels: {{- include "everzone.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "everzone.labels" . | nindent 6 }}
      app.kubernetes.io/component: zone
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {{- include "everzone.labels" . | nindent 14 }}
      ports:
        - port: 7100
{{- end }}
