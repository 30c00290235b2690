{{- $name := include "everzone.name" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- include "everzone.labels" . | nindent 4 }}
data:
  cluster.toml: {{ .Values.config | trimPrefix "\ufeff" | toJson }}
{{- if not .Values.existingSecret }}
{{- $made := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "everzone.labels" . | nindent 4 }}
  annotations:
    # It outlasts an uninstall, as the zones' volumes do.
    helm.sh/resource-policy: keep
data:
  {{- range list "admin-token" "link-secret" }}
  {{ . }}: {{ get $made . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}
