{{- $image := required "set image.repository to an image built from deploy/Dockerfile" .Values.image.repository }}
{{- /* The brackets are for `helm upgrade --reuse-values` from a chart that had no such value. */}}
{{- $webhooks := (.Values.webhooks).enabled }}
{{- $webhookPort := (.Values.webhooks).port | default 9443 | int }}
{{- $certSecret := include "reconcilium.certSecret" . }}
{{- $env := .Values.extraEnv | default list }}
{{- $memory := ((.Values.resources).limits).memory }}
{{- range $env }}{{ if eq .name "NODE_OPTIONS" }}{{ $memory = "" }}{{ end }}{{ end }}
{{- with $memory }}{{ with include "reconcilium.heapMiB" . }}
{{- $env = append $env (dict "name" "NODE_OPTIONS" "value" (print "--max-old-space-size=" .)) }}
{{- end }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "reconcilium.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if $webhooks }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  {{- end }}
  selector:
    matchLabels: {{- include "reconcilium.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "reconcilium.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        # Keys are read at start, so a change of keys must roll the Pods.
        checksum/trust-keys: {{ toJson .Values.trustKeys | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        {{- with .Values.runAsUser }}
        runAsUser: {{ int64 . }}
        {{- end }}
        {{- with .Values.fsGroup }}
        fsGroup: {{ int64 . }}
        {{- end }}
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: host
          {{- if .Values.image.digest }}
          image: {{ printf "%s@%s" $image .Values.image.digest | quote }}
          {{- else }}
          image: {{ printf "%s:%s" $image (.Values.image.tag | default .Chart.AppVersion) | quote }}
          {{- end }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --namespace={{ .Release.Namespace }}
            - --listen=:8080
            - --cache-dir=/var/cache/reconcilium
            - --log-level={{ .Values.logLevel }}
            # Even one replica has company during a rolling update.
            - --leader-elect
            {{- if gt (int .Values.shards) 1 }}
            - --shards={{ .Values.shards }}
            {{- end }}
            {{- with .Values.kubeApiQps }}
            - --kube-api-qps={{ . }}
            {{- end }}
            {{- if not (kindIs "invalid" .Values.maxDeletions) }}
            - --max-deletions={{ int64 .Values.maxDeletions }}
            {{- end }}
            {{- if $webhooks }}
            - --webhook-listen=:{{ $webhookPort }}
            - --webhook-service={{ .Release.Namespace }}/{{ .Release.Name }}-webhooks
            - --webhook-owner={{ .Release.Name }}-webhooks
            {{- end }}
            {{- if $certSecret }}
            - --webhook-cert-dir=/etc/reconcilium/tls
            {{- end }}
            {{- range $index, $key := .Values.trustKeys }}
            - --trust-key=/etc/reconcilium/trust/{{ $index }}.pub
            {{- end }}
            {{- range .Values.clusters }}
            {{- $context := empty .context | ternary "" (print "#" .context) }}
            - {{ printf "--cluster=%s=/etc/reconcilium/clusters/%s/%s%s" .name .name (.key | default "kubeconfig") $context | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with $env }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - { name: http, containerPort: 8080 }
            {{- if $webhooks }}
            - { name: webhooks, containerPort: {{ $webhookPort }} }
            {{- end }}
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: cache, mountPath: /var/cache/reconcilium }
            {{- if $certSecret }}
            - { name: tls, mountPath: /etc/reconcilium/tls, readOnly: true }
            {{- end }}
            {{- if .Values.trustKeys }}
            - { name: trust, mountPath: /etc/reconcilium/trust, readOnly: true }
            {{- end }}
            {{- range .Values.clusters }}
            - { name: cluster-{{ .name }}, mountPath: /etc/reconcilium/clusters/{{ .name }}, readOnly: true }
            {{- end }}
            {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: cache
          {{- .Values.cacheVolume | default (dict "emptyDir" (dict "sizeLimit" "512Mi")) | toYaml | nindent 10 }}
        {{- with $certSecret }}
        - { name: tls, secret: { secretName: {{ quote . }} } }
        {{- end }}
        {{- if .Values.trustKeys }}
        - { name: trust, secret: { secretName: {{ .Release.Name }}-trust-keys } }
        {{- end }}
        {{- range .Values.clusters }}
        - { name: cluster-{{ .name }}, secret: { secretName: {{ quote .secret }} } }
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "reconcilium.selector" . | nindent 14 }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with index $.Values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "reconcilium.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "reconcilium.selector" . | nindent 6 }}
{{- end }}
