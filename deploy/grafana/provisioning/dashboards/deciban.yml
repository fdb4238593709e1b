apiVersion: 1
providers:
  - name: deciban
    type: file
    options: {path: /etc/grafana/dashboards}
