groups:
  - name: ownerguard
    rules:
      - alert: OwnerguardDown
        expr: absent(ownerguard_build_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of ownerguard is being scraped. If none runs, writes go unguarded or fail.
      - alert: OwnerguardNotCalled
        # An average, as one replica that cannot be reached fails only some of the checks.
        expr: avg(avg_over_time(ownerguard_self_check_success[5m])) < 0.5 unless max(ownerguard_switched_off) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: ownerguard runs, but the API server does not call it.
      - alert: OwnerguardSwitchedOff
        expr: max(ownerguard_switched_off) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: ownerguard has been switched off for an hour.
      - alert: OwnerguardCertificateExpiring
        expr: min(ownerguard_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A certificate that ownerguard serves expires within a week.
      - alert: OwnerguardReloadFailing
        expr: min by (what) (ownerguard_last_reload_success) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: ownerguard ignores a change of its {{ $labels.what }}, and would not start with it.
      - alert: OwnerguardOutOfStep
        expr: min by (object) (ownerguard_sync_success) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: ownerguard cannot keep its {{ $labels.object }} in step.
      - alert: OwnerguardPolicySkipped
        expr: max(ownerguard_policy_objects_skipped) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A policy object or an exception does not load, and has no effect.
      - alert: OwnerguardExceptionExpiring
        expr: min by (exception) (ownerguard_exception_expiry_timestamp_seconds) - time() < 3 * 86400
        labels: {severity: warning}
        annotations:
          summary: The exception {{ $labels.exception }} ends within three days, and its rules then apply again.
      - alert: OwnerguardTrashGateMissing
        expr: min(ownerguard_trash_gate_missing) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The trash's gate is missing, so the disks of deleted claims are erased at once.
      - alert: OwnerguardTrashFailing
        expr: sum(rate(ownerguard_trash_failures_total[5m])) > 0 or max(ownerguard_trash_waiting_volumes) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: ownerguard cannot read or patch volumes. They wait at the gate, and none expires.
      - alert: OwnerguardTrashOverdue
        expr: max(ownerguard_trash_overdue_volumes) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A volume is still in the trash after its expiry.
      - alert: OwnerguardTrashUnexpiring
        expr: max(ownerguard_trash_unexpiring_volumes) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: A volume in the trash will not expire, and needs someone to restore or purge it.
      - alert: OwnerguardLookupsFailing
        expr: sum(rate(ownerguard_lookups_total{answer="unknown"}[5m])) > 0.1 * sum(rate(ownerguard_lookups_total[5m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of ownerguard's lookups get no answer, so those writes pass unchecked.
      - alert: OwnerguardSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(ownerguard_review_duration_seconds_bucket[5m]))) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of reviews take ownerguard more than half a second.
      - alert: OwnerguardRefusing
        expr: sum by (reason) (rate(ownerguard_refusals_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: ownerguard keeps refusing requests ({{ $labels.reason }}).
