{{- $name := print (include "everzone.name" .) "-zone" }}
{{- $count := include "everzone.zones" . | int }}
{{- with lookup "apps/v1" "StatefulSet" .Release.Namespace $name }}
{{- $running := int .spec.replicas }}
{{- if and $running (ne $running $count) (not $.Values.stopped) }}
{{- fail (printf "zones.count is %d, but this world runs %d zones. Set stopped=true, and reshard it first" $count $running) }}
{{- end }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "everzone.labels" . | nindent 4 }}
spec:
  replicas: {{ ternary 0 $count .Values.stopped }}
  serviceName: {{ $name }}
  # They start together, in any order. An upgrade still replaces one at a time.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "everzone.labels" . | nindent 6 }}
      app.kubernetes.io/component: zone
  template:
    {{- include "everzone.pod" (list . "zone") | nindent 4 }}
            - { name: EVERZONE_LISTEN, value: "0.0.0.0:7100" }
            - name: EVERZONE_ZONE
              valueFrom:
                fieldRef: { fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']" }
          ports:
            - { name: link, containerPort: 7100 }
          volumeMounts:
            - { name: config, mountPath: /etc/everzone, readOnly: true }
            - { name: data, mountPath: /data }
          # There is no liveness probe: a zone whose tick is stuck ends its own process, and a
          # restart does nothing for one whose disk is full.
          readinessProbe:
            exec: { command: [everzone, health] }
            periodSeconds: 5
            timeoutSeconds: 5
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.zone.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ .Values.zone.storage }} }
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "everzone.labels" . | nindent 4 }}
spec:
  clusterIP: None
  # A zone is reached by this name before it is ready, by its own probe too.
  publishNotReadyAddresses: true
  selector:
    {{- include "everzone.labels" . | nindent 4 }}
    app.kubernetes.io/component: zone
  ports:
    - { name: link, port: 7100 }
