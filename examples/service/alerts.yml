# Prometheus alert rules for cufault::metrics. alerts_test.yml tests them:
#   promtool test rules alerts_test.yml
groups:
  - name: cufault
    rules:
      - alert: CudaHardwareError
        expr: sum without (code, class) (increase(cufault_errors_total{class="hardware"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: The GPU or its driver is unhealthy. Run `cufault doctor` on the node.

      - alert: CudaBreakerOpen
        expr: cufault_breaker_open > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No work is reaching the GPU. The breaker_opened event says why.

      - alert: CudaBreakerFlapping
        expr: sum without (kind) (increase(cufault_events_total{kind="breaker_opened"}[30m])) > 3
        labels: {severity: warning}
        annotations:
          summary: The probe passes, and real batches keep failing.

      - alert: CudaBatchesUnanswered
        expr: sum without (outcome) (increase(cufault_batches_total{outcome="unavailable"}[5m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Good batches are getting no result.

      - alert: CudaBatchesSetAside
        expr: >
          sum without (outcome) (rate(cufault_batches_total{outcome="set_aside"}[15m]))
          / sum without (outcome) (rate(cufault_batches_total[15m])) > 0.01
        labels: {severity: warning}
        annotations:
          summary: Over 1% of batches are being rejected. The set_aside events say why.

      - alert: CudaNoStandby
        expr: cufault_ready_workers < cufault_wanted_workers and cufault_breaker_open == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The next sticky fault will cost a cold start. The GPU may lack memory for a standby.

      - alert: CudaRecoveryIsSlow
        expr: >
          histogram_quantile(0.5, sum without (tier) (rate(cufault_recovery_seconds_bucket[1h]))) > 1
        labels: {severity: warning}
        annotations:
          summary: Most batches that meet a failure are held up for over a second.
