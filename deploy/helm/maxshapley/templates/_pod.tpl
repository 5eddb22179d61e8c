{{/* Each helper takes `root`, the chart's context, and `part`, such as "worker". */}}

{{- define "maxshapley.name" -}}
{{- $release := .root.Release.Name -}}
{{- $base := ternary $release (printf "%s-maxshapley" $release) (contains "maxshapley" $release) -}}
{{ $base | trunc 45 | trimSuffix "-" }}-{{ .part }}
{{- end }}

{{- define "maxshapley.selector" -}}
app.kubernetes.io/name: maxshapley
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .part }}
{{- end }}

{{- define "maxshapley.labels" -}}
{{ include "maxshapley.selector" . }}
app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{- define "maxshapley.metadata" -}}
name: {{ include "maxshapley.name" . }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "maxshapley.labels" . | nindent 2 }}
{{- end }}

{{/* The Secrets with Kafka's TLS files, by the folder in which they are mounted. */}}
{{- define "maxshapley.kafkaFiles" -}}
{{- if ne .part "migrate" }}
{{- with .root.Values.kafka.caSecret }}
kafka-ca: {{ quote . }}
{{- end }}
{{- with .root.Values.kafka.clientSecret }}
kafka-client: {{ quote . }}
{{- end }}
{{- end }}
{{- end }}

{{/* A pod's template, up to its one container, to which the caller may add. Also takes `args`. */}}
{{- define "maxshapley.pod" -}}
{{- $values := .root.Values -}}
{{- $files := include "maxshapley.kafkaFiles" . | fromYaml -}}
{{- $isJob := has .part (list "migrate" "topics") -}}
metadata:
  labels:
    {{- include "maxshapley.labels" . | nindent 4 }}
  annotations: {{ toJson $values.podAnnotations }}
spec:
  restartPolicy: {{ ternary "Never" "Always" $isJob }}
  # After the drain come the last commit and leaving the group.
  terminationGracePeriodSeconds: {{ add $values.drainSeconds 30 }}
  automountServiceAccountToken: false
  # Or a Service named maxshapley-* would set MAXSHAPLEY_* variables.
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    seccompProfile: { type: RuntimeDefault }
  imagePullSecrets:
    {{- range $values.image.pullSecrets }}
    - name: {{ quote . }}
    {{- end }}
  nodeSelector: {{ toJson $values.nodeSelector }}
  tolerations: {{ toJson $values.tolerations }}
  affinity: {{ toJson $values.affinity }}
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels:
          {{- include "maxshapley.selector" . | nindent 10 }}
  volumes:
    - name: tmp
      emptyDir: { sizeLimit: 1Gi }
    {{- range $folder, $secret := $files }}
    - name: {{ $folder }}
      secret: { secretName: {{ quote $secret }}, defaultMode: 288 } # 0440
    {{- end }}
    {{- range $values.volumes }}
    - {{ toJson . }}
    {{- end }}
  containers:
    - name: {{ .part }}
      image: "{{ $values.image.repository }}:{{ $values.image.tag | default .root.Chart.AppVersion }}"
      imagePullPolicy: {{ $values.image.pullPolicy }}
      args: {{ toJson .args }}
      resources: {{ toJson (get $values (ternary "jobs" .part $isJob)).resources }}
      # The last lines of the log say why it stopped.
      terminationMessagePolicy: FallbackToLogsOnError
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: { drop: [ALL] }
      env:
        {{- include "maxshapley.env" . | trim | nindent 8 }}
      volumeMounts:
        - { name: tmp, mountPath: /tmp }
        {{- range $folder, $_ := $files }}
        - { name: {{ $folder }}, mountPath: /etc/maxshapley/{{ $folder }}, readOnly: true }
        {{- end }}
        {{- range $values.volumeMounts }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
