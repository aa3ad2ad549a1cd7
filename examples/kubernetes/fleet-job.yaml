# Judges the records of one round. It needs no GPU. fleet.sh fills in each @NAME@.
apiVersion: batch/v1
kind: Job
metadata:
  name: cufault-fleet-@ROUND@
  labels:
    cufault-round: "@ROUND@"
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 600
  ttlSecondsAfterFinished: 604800
  template:
    metadata:
      labels:
        cufault-round: "@ROUND@"
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: cufault
          image: "@IMAGE@"
          env:
            - name: ROUND
              value: "@ROUND@"
            - name: NODES
              value: "@NODES@"
          workingDir: /records
          command:
            - sh
            - -euc
            - |
              mkdir -p "$ROUND"
              echo "$NODES" | tr , '\n' >"$ROUND/nodes.txt"
              exec cufault fleet "$ROUND" --nodes "$ROUND/nodes.txt" --json "$ROUND/fleet.json" "$@"
            - sh
          args: ["@ARGUMENTS@"]
          volumeMounts:
            - {name: records, mountPath: /records}
      volumes:
        - name: records
          persistentVolumeClaim: {claimName: cufault-records}
