# One cluster, described by the environment of Grafana or of "queuescope check -config".
# What is left unset is off. Grafana expands a bare $NAME once, so a secret may hold a dollar.
apiVersion: 1
datasources:
  - name: HPC
    uid: queuescope
    type: queuescope-hpc-datasource
    access: proxy
    isDefault: true
    jsonData:
      clusters:
        - name: $CLUSTER_NAME
          host: $CLUSTER_HOST
          user: $CLUSTER_USER
          hostKeys: $CLUSTER_HOST_KEYS
          modules: $CLUSTER_MODULES
          path: $CLUSTER_PATH
          trackJobs: $CLUSTER_TRACK_JOBS
          credentials: $CLUSTER_CREDENTIALS
          secretsName: cluster # since keys are not expanded
          elasticsearch: {url: $CLUSTER_ELASTICSEARCH}
          influx: {url: $CLUSTER_INFLUX, user: $CLUSTER_INFLUX_USER}
      vault: {address: $CLUSTER_VAULT}
    secureJsonData:
      cluster.privateKey: $CLUSTER_KEY
      cluster.passphrase: $CLUSTER_PASSPHRASE
      cluster.password: $CLUSTER_PASSWORD
      cluster.influxPassword: $CLUSTER_INFLUX_PASSWORD
      vaultToken: $CLUSTER_VAULT_TOKEN
