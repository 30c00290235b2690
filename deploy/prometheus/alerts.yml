# Every gateway reports every zone, so each rule on zones folds their reports into one.
groups:
  - name: everzone
    rules:
      - alert: EverzoneGatewayDown
        expr: up{job="everzone"} == 0 or absent(up{job="everzone"})
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A gateway does not answer, or refuses the scraper's token.

      - alert: EverzoneZoneDown
        expr: min by (job, zone) (everzone_zone_state{state="running"}) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Zone {{ $labels.zone }} is not running. `everzone status` says why.

      - alert: EverzoneDiskFull
        expr: max by (job, zone) (everzone_zone_state{state="unwritable"}) == 1
        labels: { severity: critical }
        annotations:
          summary: Zone {{ $labels.zone }} cannot write its journal. It resumes once there is room.

      - alert: EverzoneDiskFilling
        expr: >-
          min by (job, zone) (predict_linear(everzone_zone_disk_free_bytes[6h], 86400)) < 0
          and min by (job, zone) (everzone_zone_disk_free_bytes) < 5 * 2^30
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: At this rate, zone {{ $labels.zone }}'s disk is full within a day.

      - alert: EverzoneZoneRestarting
        expr: max by (job, zone) (increase(everzone_zone_restarts_total[15m])) >= 3
        labels: { severity: warning }
        annotations:
          summary: Zone {{ $labels.zone }} keeps restarting. Its log has the cause.

      - alert: EverzoneZoneBusy
        expr: max by (job, zone) (rate(everzone_zone_busy_seconds_total[5m])) > 0.7
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Ticks take {{ $value | humanizePercentage }} of zone {{ $labels.zone }}'s time.

      - alert: EverzoneDiskSlow
        expr: max by (job, zone) (everzone_zone_journal_lag_seconds) > 0.25
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: Zone {{ $labels.zone }}'s commits are slow, and its players wait for each.

      - alert: EverzoneZoneNearlyFull
        expr: max by (job, zone) (everzone_zone_slots_used / everzone_zone_slots) > 0.9
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Zone {{ $labels.zone }} is nearly out of slots. Raise zones.slots, or reshard.

      - alert: EverzoneZonesNotLinked
        expr: >-
          max by (job, zone) (everzone_zone_link_problems) > 0
          unless on (job) everzone_zone_state{state="running"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: All zones run, but a border of zone {{ $labels.zone }} is a wall. See /api/zones.

      - alert: EverzoneGameFailing
        expr: max by (job, zone) (everzone_zone_quarantined_entities + everzone_zone_broken_slices) > 0
        labels: { severity: warning }
        annotations:
          summary: The game's own code keeps failing in zone {{ $labels.zone }}. See its log.
