# Each test has an unhealthy instance and a healthy one, and lists all the alerts that fire.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'cufault_errors_total{instance="unhealthy",class="hardware",code="cudaErrorUnknown"}', values: 0x15 1x5}
      - {series: 'cufault_errors_total{instance="healthy",class="sticky",code="cudaErrorAssert"}', values: 0+1x20}
      - {series: 'cufault_breaker_open{instance="unhealthy"}', values: 1x20}
      - {series: 'cufault_breaker_open{instance="healthy"}', values: 0x18 1 1}
      - {series: 'cufault_ready_workers{instance="unhealthy"}', values: 0x20}
      - {series: 'cufault_wanted_workers{instance="unhealthy"}', values: 2x20}
      - {series: 'cufault_batches_total{instance="unhealthy",outcome="unavailable"}', values: 0+5x20}
      - {series: 'cufault_batches_total{instance="healthy",outcome="unavailable"}', values: 7x20}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="CudaHardwareError",instance="unhealthy"}', value: 1}
          - {labels: '{alertname="CudaBreakerOpen",instance="unhealthy"}', value: 1}
          - {labels: '{alertname="CudaBatchesUnanswered",instance="unhealthy"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'cufault_events_total{instance="unhealthy",kind="breaker_opened"}', values: 0+1x20}
      - {series: 'cufault_events_total{instance="healthy",kind="breaker_opened"}', values: 0x10 1x10}
      - {series: 'cufault_batches_total{instance="unhealthy",outcome="gpu"}', values: 0+100x20}
      - {series: 'cufault_batches_total{instance="unhealthy",outcome="set_aside"}', values: 0+2x20}
      - {series: 'cufault_batches_total{instance="healthy",outcome="gpu"}', values: 0+1000x20}
      - {series: 'cufault_batches_total{instance="healthy",outcome="set_aside"}', values: 0+2x20}
      - {series: 'cufault_breaker_open{instance="unhealthy"}', values: 0x20}
      - {series: 'cufault_breaker_open{instance="healthy"}', values: 0x20}
      - {series: 'cufault_ready_workers{instance="unhealthy"}', values: 1x20}
      - {series: 'cufault_ready_workers{instance="healthy"}', values: 2x17 1 1 2}
      - {series: 'cufault_wanted_workers{instance="unhealthy"}', values: 2x20}
      - {series: 'cufault_wanted_workers{instance="healthy"}', values: 2x20}
      - {series: 'cufault_recovery_seconds_bucket{instance="unhealthy",tier="restart",le="1"}', values: 0x20}
      - {series: 'cufault_recovery_seconds_bucket{instance="unhealthy",tier="restart",le="3"}', values: 0+1x20}
      - {series: 'cufault_recovery_seconds_bucket{instance="unhealthy",tier="restart",le="+Inf"}', values: 0+1x20}
      - {series: 'cufault_recovery_seconds_bucket{instance="healthy",tier="standby",le="1"}', values: 0+1x20}
      - {series: 'cufault_recovery_seconds_bucket{instance="healthy",tier="standby",le="+Inf"}', values: 0+1x20}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="CudaBreakerFlapping",instance="unhealthy"}', value: 1}
          - {labels: '{alertname="CudaBatchesSetAside",instance="unhealthy"}', value: 1}
          - {labels: '{alertname="CudaNoStandby",instance="unhealthy"}', value: 1}
          - {labels: '{alertname="CudaRecoveryIsSlow",instance="unhealthy"}', value: 1}
