# Four workers that tag the photos of job.yml: the first learns, and each tags a share. See docs/docker.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: pictag-retag
spec:
  completionMode: Indexed
  # The N of --shard K/N below has to equal this.
  completions: 4
  parallelism: 4
  # A worker that runs again skips what it has done. One that keeps failing does not stop the others.
  backoffLimitPerIndex: 2
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: pictag
          # Push the image to your registry, and name it here.
          image: pictag
          args: [retag, --shard, $(JOB_COMPLETION_INDEX)/4]
          # The secret holds PICTAG_URL or PICTAG_CLOUD_ID, and PICTAG_API_KEY or PICTAG_USER and PICTAG_PASSWORD.
          envFrom:
            - secretRef: {name: pictag-engine}
          # pictag starts a thread for each core of the CPU limit. numpy would count the host's.
          env:
            - {name: OPENBLAS_NUM_THREADS, value: "2"}
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {cpu: "2", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: home, mountPath: /data}
            - {name: ca, mountPath: /ca, readOnly: true}
      volumes:
        - name: home
          emptyDir: {}
        # For a cluster with its own authority. Then add PICTAG_CA_FILE=/ca/ca.crt to pictag-engine.
        - name: ca
          secret: {secretName: pictag-engine-ca, optional: true}
