# Tests every GPU of one node. fleet.sh fills in each @NAME@, and creates one of these for each node.
apiVersion: batch/v1
kind: Job
metadata:
  generateName: cufault-node-
  labels:
    cufault-round: "@ROUND@"
spec:
  # A node's failure is a result, which a second try would hide.
  backoffLimit: 0
  # This runs while the pod is pending too, so a node that is dead or busy cannot hold up the rest.
  activeDeadlineSeconds: 1200
  ttlSecondsAfterFinished: 604800
  template:
    metadata:
      labels:
        cufault-round: "@ROUND@"
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      runtimeClassName: "@RUNTIME_CLASS@"
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchFields:
                  - {key: metadata.name, operator: In, values: ["@NODE@"]}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
        # A drained canary is cordoned.
        - {key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}
      containers:
        - name: cufault
          image: "@IMAGE@"
          env:
            - name: CUFAULT_NODE
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            - name: ROUND
              value: "@ROUND@"
          workingDir: /records
          command:
            - sh
            - -euc
            - |
              # GKE mounts the driver here, and leaves finding it to the image.
              export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}/usr/local/nvidia/lib64"
              export PATH="$PATH:/usr/local/nvidia/bin"
              # CUDA counts only one MIG instance, so `--device all` needs them listed.
              instances=$(nvidia-smi -L | grep -o 'MIG-[^)]*' | paste -sd, -)
              [ -z "$instances" ] || export CUDA_VISIBLE_DEVICES="$instances"
              # The records move up only once both commands have finished, so that half of a test
              # is never taken for a whole test.
              folder=$ROUND/unfinished/$CUFAULT_NODE
              mkdir -p "$folder"
              record() {
                # A finding or an unhealthy GPU is in the record, for `cufault fleet` to judge.
                cufault "$@" --device all --json "$folder/" || [ $? -lt 128 ]
                ls "$folder/$1"-*.json
              }
              record run --max-risk quiet
              record bench --suite platform
              mv "$folder"/*.json "$ROUND"
              rmdir "$folder"
          resources:
            limits: "@LIMITS@"
          volumeMounts:
            - {name: records, mountPath: /records}
      volumes:
        - name: records
          persistentVolumeClaim: {claimName: cufault-records}
