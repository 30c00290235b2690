{{- $name := print (include "everzone.name" .) "-gateway" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "everzone.labels" . | nindent 4 }}
spec:
  replicas: {{ ternary 0 .Values.gateway.replicas .Values.stopped }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- include "everzone.labels" . | nindent 6 }}
      app.kubernetes.io/component: gateway
  template:
    {{- include "everzone.pod" (list . "gateway") | nindent 4 }}
            - name: EVERZONE_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: { name: {{ include "everzone.secret" . }}, key: admin-token }
          ports:
            - { name: http, containerPort: 8080 }
          volumeMounts:
            - { name: config, mountPath: /etc/everzone, readOnly: true }
          # Not /readyz, by which one lost zone would take every gateway out of service.
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "everzone.labels" . | nindent 4 }}
spec:
  type: {{ .Values.gateway.serviceType }}
  selector:
    {{- include "everzone.labels" . | nindent 4 }}
    app.kubernetes.io/component: gateway
  ports:
    - { name: http, port: 8080, targetPort: http }
{{- with .Values.ingress }}
{{- if .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}
  labels: {{- include "everzone.labels" $ | nindent 4 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - { hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }} }
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ $name }}, port: { name: http } }
{{- end }}
{{- end }}
