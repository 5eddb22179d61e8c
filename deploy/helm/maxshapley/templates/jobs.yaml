{{- $commands := dict "migrate" (list "migrate") }}
{{- if .Values.kafka.createTopics }}
{{- $_ := set $commands "topics" (list "topics" "create") }}
{{- end }}
{{- range $part, $args := $commands }}
{{- $own := dict "root" $ "part" $part "args" $args }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "maxshapley.metadata" $own | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    # The migration comes last, since only it cannot be taken back.
    helm.sh/hook-weight: {{ ternary "1" "0" (eq $part "migrate") | quote }}
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  backoffLimit: 3
  activeDeadlineSeconds: {{ int $.Values.jobs.deadlineSeconds }}
  ttlSecondsAfterFinished: 86400
  template:
    {{- include "maxshapley.pod" $own | nindent 4 }}
{{- end }}
