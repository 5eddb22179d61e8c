{{- if .Values.autoscaling.enabled }}
{{- $worker := dict "root" . "part" "worker" }}
{{- $name := include "maxshapley.name" $worker }}
{{- $kafka := .Values.kafka }}
{{- $most := min .Values.autoscaling.maxReplicas $kafka.partitions }}
{{- $hasLogin := or $kafka.saslSecret $kafka.caSecret $kafka.clientSecret }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "maxshapley.metadata" $worker | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ $name }}
  minReplicaCount: {{ min .Values.autoscaling.minReplicas $most }}
  # A worker past the last partition would have nothing to read.
  maxReplicaCount: {{ $most }}
  advanced:
    horizontalPodAutoscalerConfig:
      # Each change is a rebalance, and what was in flight may be judged again.
      behavior:
        scaleUp:
          stabilizationWindowSeconds: 60
        scaleDown:
          stabilizationWindowSeconds: 600
          policies: [{ type: Pods, value: 1, periodSeconds: 120 }]
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: {{ quote $kafka.bootstrapServers }}
        topic: {{ quote $kafka.topic }}
        consumerGroup: {{ quote $kafka.group }}
        lagThreshold: {{ int .Values.autoscaling.lagPerWorker | quote }}
        offsetResetPolicy: earliest
        # The oldest protocol that Kafka 4 still speaks; KEDA's default is older.
        version: 2.1.0
        {{- if contains "SSL" $kafka.securityProtocol }}
        tls: enable
        {{- end }}
        {{- if $kafka.saslSecret }}
        sasl: {{ get (dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512") $kafka.saslMechanism }}
        {{- end }}
      {{- if $hasLogin }}
      authenticationRef:
        name: {{ $name }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  {{- include "maxshapley.metadata" $worker | nindent 2 }}
spec:
  secretTargetRef:
    {{- with $kafka.saslSecret }}
    - { parameter: username, name: {{ quote . }}, key: username }
    - { parameter: password, name: {{ quote . }}, key: password }
    {{- end }}
    {{- with $kafka.caSecret }}
    - { parameter: ca, name: {{ quote . }}, key: ca.crt }
    {{- end }}
    {{- with $kafka.clientSecret }}
    - { parameter: cert, name: {{ quote . }}, key: tls.crt }
    - { parameter: key, name: {{ quote . }}, key: tls.key }
    {{- end }}
      {{- end }}
{{- end }}
