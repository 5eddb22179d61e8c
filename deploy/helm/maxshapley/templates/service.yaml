{{- $server := dict "root" . "part" "server" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "maxshapley.metadata" $server | nindent 2 }}
spec:
  type: ClusterIP
  selector:
    {{- include "maxshapley.selector" $server | nindent 4 }}
  ports:
    - { name: http, port: 8000, targetPort: http }
