{{/*
A part's variables. They stand in the pod and not in a ConfigMap, since the hooks run before one
would exist, and so that a change restarts the pods. Each part gets only the secrets that it uses.
*/}}
{{- define "maxshapley.env" -}}
{{- $values := .root.Values -}}
{{- $kafka := $values.kafka -}}
{{- $plain := dict -}}
{{- $secret := dict -}}

{{- if ne .part "migrate" -}}
  {{- $plain = merge (dict
    "KAFKA_BOOTSTRAP_SERVERS" $kafka.bootstrapServers
    "KAFKA_TOPIC" $kafka.topic
    "KAFKA_GROUP" $kafka.group
    "KAFKA_PARTITIONS" $kafka.partitions
    "KAFKA_REPLICAS" $kafka.replicas
    "KAFKA_SECURITY_PROTOCOL" $kafka.securityProtocol
    "KAFKA_SASL_MECHANISM" $kafka.saslMechanism
    "DRAIN_S" $values.drainSeconds
    "METRICS_HOST" "0.0.0.0"
    "METRICS_PORT" 9100
  ) $values.settings -}}
  {{- with ternary $kafka.adminSaslSecret "" (eq .part "topics") | default $kafka.saslSecret -}}
    {{- $_ := set $secret "KAFKA_SASL_USERNAME" (dict "name" . "key" "username") -}}
    {{- $_ := set $secret "KAFKA_SASL_PASSWORD" (dict "name" . "key" "password") -}}
  {{- end -}}
  {{- if $kafka.caSecret -}}
    {{- $_ := set $plain "KAFKA_SSL_CA_FILE" "/etc/maxshapley/kafka-ca/ca.crt" -}}
  {{- end -}}
  {{- if $kafka.clientSecret -}}
    {{- $_ := set $plain "KAFKA_SSL_CERT_FILE" "/etc/maxshapley/kafka-client/tls.crt" -}}
    {{- $_ := set $plain "KAFKA_SSL_KEY_FILE" "/etc/maxshapley/kafka-client/tls.key" -}}
  {{- end -}}
{{- end -}}

{{- with get $values.database (printf "%sSecret" (ternary "owner" .part (eq .part "migrate"))) -}}
  {{- $_ := set $secret "DATABASE_URL" (dict "name" . "key" "url") -}}
{{- end -}}
{{- if and $values.llm.keySecret (has .part (list "worker" "server")) -}}
  {{- $_ := set $secret "LLM_API_KEY" (dict "name" $values.llm.keySecret "key" "api-key") -}}
{{- end -}}

{{- range $name, $value := $plain }}
- name: MAXSHAPLEY_{{ $name }}
  {{- /* As JSON, or 8388608 would be written 8.388608e+06. */}}
  value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
{{- end }}
{{- range $name, $reference := $secret }}
- name: MAXSHAPLEY_{{ $name }}
  valueFrom: { secretKeyRef: {{ toJson $reference }} }
{{- end }}
{{- end }}
