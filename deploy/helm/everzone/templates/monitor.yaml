{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "everzone.name" . }}
  labels: {{ include "everzone.labels" . | fromYaml | merge (deepCopy .Values.podMonitor.labels) | toJson }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "everzone.labels" . | nindent 6 }}
      app.kubernetes.io/component: gateway
  podMetricsEndpoints:
    - port: http
      authorization:
        {{- with .Values.podMonitor.tokenSecret }}
        credentials: { name: {{ quote . }}, key: token }
        {{- else }}
        credentials: { name: {{ include "everzone.secret" . }}, key: admin-token }
        {{- end }}
{{- end }}
