{{/* Short enough that a zone's revision label still fits in 63 characters. */}}
{{- define "everzone.name" -}}
{{ .Release.Name | trunc 44 | trimSuffix "-" }}
{{- end }}

{{- define "everzone.secret" -}}
{{ .Values.existingSecret | default (include "everzone.name" .) }}
{{- end }}

{{- define "everzone.labels" -}}
app.kubernetes.io/name: everzone
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{/* zones.count, read from cluster.toml itself so that the two cannot disagree. */}}
{{- define "everzone.zones" -}}
{{- $config := .Values.config | trimPrefix "\ufeff" | fromToml }}
{{- with $config.Error }}{{ fail (print "config is not the text of a cluster.toml: " .) }}{{ end }}
{{- $count := dig "zones" "count" 4 $config | int }}
{{- if or (lt $count 1) (gt $count 256) }}{{ fail "zones.count must be from 1 to 256" }}{{ end }}
{{- $count }}
{{- end }}

{{/* The pod of a zone or a gateway, up to the end of its container's env. Takes the root and which. */}}
{{- define "everzone.pod" -}}
{{- $root := first . }}
{{- $component := last . }}
{{- $own := get $root.Values $component }}
{{- $name := include "everzone.name" $root }}
{{- $addresses := list }}
{{- range until (include "everzone.zones" $root | int) }}
{{- $addresses = append $addresses (printf "%s-zone-%d.%s-zone:7100" $name . $name) }}
{{- end -}}
metadata:
  labels:
    {{- include "everzone.labels" $root | nindent 4 }}
    app.kubernetes.io/component: {{ $component }}
  annotations:
    # A process reads cluster.toml once, so a change must replace the pod.
    checksum/config: {{ sha256sum $root.Values.config }}
spec:
  automountServiceAccountToken: false
  # Those of a service named `everzone` would look like settings.
  enableServiceLinks: false
  imagePullSecrets: {{ toJson $root.Values.imagePullSecrets }}
  nodeSelector: {{ toJson $own.nodeSelector }}
  tolerations: {{ toJson $own.tolerations }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels:
          {{- include "everzone.labels" $root | nindent 10 }}
          app.kubernetes.io/component: {{ $component }}
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: { type: RuntimeDefault }
  volumes:
    - name: config
      configMap: { name: {{ $name }} }
  containers:
    - name: {{ $component }}
      image: {{ required "set image to one that the Dockerfile built and that the cluster can pull" $root.Values.image | quote }}
      imagePullPolicy: {{ $root.Values.imagePullPolicy }}
      args: [{{ $component }}]
      resources: {{ toJson $own.resources }}
      terminationMessagePolicy: FallbackToLogsOnError
      securityContext:
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        capabilities: { drop: [ALL] }
      env:
        {{- range $own.env }}
        - {{ toJson . }}
        {{- end }}
        - { name: EVERZONE_LOG_FORMAT, value: {{ $root.Values.logFormat }} }
        - { name: EVERZONE_ZONE_ADDRESSES, value: {{ join "," $addresses | quote }} }
        - name: EVERZONE_SECRET
          valueFrom:
            secretKeyRef: { name: {{ include "everzone.secret" $root }}, key: link-secret }
{{- end }}
