# For `promtool test rules`. Each alert fires on its fault, and none on a healthy or merely busy installation.
rule_files: [../../charts/ownerguard/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy installation with passing blips
    interval: 1m
    input_series:
      - {series: 'ownerguard_build_info{pod="a"}', values: 1x20 _x3 1x70}
      - {series: 'ownerguard_self_check_success{pod="a"}', values: 0 1x20 0 0 1x70}
      - {series: 'ownerguard_switched_off{pod="a"}', values: 0x90}
      - {series: 'ownerguard_certificate_expiry_timestamp_seconds{pod="a"}', values: 10000000x90}
      - {series: 'ownerguard_last_reload_success{pod="a",what="certificate"}', values: 1x20 0 0 1x70}
      - {series: 'ownerguard_sync_success{pod="a",object="secret"}', values: 1x20 0x4 1x70}
      - {series: 'ownerguard_policy_objects_skipped{pod="a"}', values: 0x20 1x4 0x70}
      - {series: 'ownerguard_exception_expiry_timestamp_seconds{pod="a",exception="import"}', values: 270000x90}
      - {series: 'ownerguard_lookups_total{pod="a",answer="present"}', values: 0+100x90}
      - {series: 'ownerguard_lookups_total{pod="a",answer="unknown"}', values: 0+5x90}
      - {series: 'ownerguard_review_duration_seconds_bucket{pod="a",le="0.5"}', values: 0+999x90}
      - {series: 'ownerguard_review_duration_seconds_bucket{pod="a",le="1"}', values: 0+1000x90}
      - {series: 'ownerguard_review_duration_seconds_bucket{pod="a",le="+Inf"}', values: 0+1000x90}
      - {series: 'ownerguard_refusals_total{pod="a",reason="handshake"}', values: 0x20 5x70}
      - {series: 'ownerguard_trash_gate_missing{pod="a"}', values: 1 0x90}
      - {series: 'ownerguard_trash_failures_total{pod="a"}', values: 0x20 3x70}
      - {series: 'ownerguard_trash_waiting_volumes{pod="a"}', values: 0x20 500x4 0x70}
      - {series: 'ownerguard_trash_overdue_volumes{pod="a"}', values: 0x20 9x4 0x70}
      - {series: 'ownerguard_trash_unexpiring_volumes{pod="a"}', values: 0x20 1x9 0x70}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[90m])', eval_time: 90m, exp_samples: []}

  - name: no replica
    interval: 1m
    input_series:
      - {series: 'ownerguard_build_info{pod="a"}', values: 1 1 stale}
    promql_expr_test:
      - expr: &firing count without (alertstate, severity) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples: [{labels: '{alertname="OwnerguardDown"}', value: 1}]

  - name: switched off on purpose is not a failed self-check
    interval: 1m
    input_series:
      - {series: 'ownerguard_build_info{pod="a"}', values: 1x70}
      - {series: 'ownerguard_self_check_success{pod="a"}', values: 0x70}
      - {series: 'ownerguard_switched_off{pod="a"}', values: 1x70}
    promql_expr_test:
      - {expr: *firing, eval_time: 30m, exp_samples: []}
      - {expr: *firing, eval_time: 65m, exp_samples: [{labels: '{alertname="OwnerguardSwitchedOff"}', value: 1}]}

  - name: a trash with no gate, whose server cannot patch
    interval: 1m
    input_series:
      - {series: 'ownerguard_build_info{pod="a"}', values: 1x70}
      - {series: 'ownerguard_trash_gate_missing{pod="a"}', values: 1x70}
      - {series: 'ownerguard_trash_failures_total{pod="a"}', values: 0+1x70}
      - {series: 'ownerguard_trash_overdue_volumes{pod="a"}', values: 2x70}
      - {series: 'ownerguard_trash_unexpiring_volumes{pod="a"}', values: 1x70}
    promql_expr_test:
      - expr: *firing
        eval_time: 65m
        exp_samples:
          - {labels: '{alertname="OwnerguardTrashGateMissing"}', value: 1}
          - {labels: '{alertname="OwnerguardTrashFailing"}', value: 1}
          - {labels: '{alertname="OwnerguardTrashOverdue"}', value: 1}
          - {labels: '{alertname="OwnerguardTrashUnexpiring"}', value: 1}

  - name: everything else at once, with one replica that is partly well
    interval: 1m
    input_series:
      - {series: 'ownerguard_build_info{pod="a"}', values: 1x30}
      - {series: 'ownerguard_self_check_success{pod="a"}', values: 0x30}
      - {series: 'ownerguard_self_check_success{pod="b"}', values: 0x26 1 0x3}
      - {series: 'ownerguard_switched_off{pod="a"}', values: 0x30}
      - {series: 'ownerguard_certificate_expiry_timestamp_seconds{pod="a"}', values: 500000x30}
      - {series: 'ownerguard_certificate_expiry_timestamp_seconds{pod="b"}', values: 10000000x30}
      - {series: 'ownerguard_last_reload_success{pod="a",what="policies"}', values: 0x30}
      - {series: 'ownerguard_last_reload_success{pod="b",what="policies"}', values: 1x30}
      - {series: 'ownerguard_sync_success{pod="a",object="configurations"}', values: 0x30}
      - {series: 'ownerguard_policy_objects_skipped{pod="a"}', values: 1x30}
      - {series: 'ownerguard_exception_expiry_timestamp_seconds{pod="a",exception="import"}', values: 260000x30}
      - {series: 'ownerguard_exception_expiry_timestamp_seconds{pod="a",exception="later"}', values: 900000x30}
      - {series: 'ownerguard_lookups_total{pod="a",answer="present"}', values: 0+100x30}
      - {series: 'ownerguard_lookups_total{pod="a",answer="unknown"}', values: 0+20x30}
      - {series: 'ownerguard_review_duration_seconds_bucket{pod="a",le="0.5"}', values: 0+950x30}
      - {series: 'ownerguard_review_duration_seconds_bucket{pod="a",le="1"}', values: 0+1000x30}
      - {series: 'ownerguard_review_duration_seconds_bucket{pod="a",le="+Inf"}', values: 0+1000x30}
      - {series: 'ownerguard_refusals_total{pod="a",reason="bytes-in-flight"}', values: 0+1x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="OwnerguardNotCalled"}', value: 1}
          - {labels: '{alertname="OwnerguardCertificateExpiring"}', value: 1}
          - {labels: '{alertname="OwnerguardReloadFailing",what="policies"}', value: 1}
          - {labels: '{alertname="OwnerguardOutOfStep",object="configurations"}', value: 1}
          - {labels: '{alertname="OwnerguardPolicySkipped"}', value: 1}
          - {labels: '{alertname="OwnerguardExceptionExpiring",exception="import"}', value: 1}
          - {labels: '{alertname="OwnerguardLookupsFailing"}', value: 1}
          - {labels: '{alertname="OwnerguardSlow"}', value: 1}
          - {labels: '{alertname="OwnerguardRefusing",reason="bytes-in-flight"}', value: 1}
    alert_rule_test:
      - alertname: OwnerguardReloadFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, what: policies}
            exp_annotations: {summary: 'ownerguard ignores a change of its policies, and would not start with it.'}
