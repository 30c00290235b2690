# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: each fault of zone 1 fires its own alert once, and zone 0 fires none
    interval: 1m
    input_series:
      - { series: 'up{job="everzone",instance="a"}', values: 1x20 }
      - { series: 'up{job="everzone",instance="b"}', values: 1x20 }
      - { series: 'everzone_zone_state{job="everzone",zone="1",state="running"}', values: 1x20 }
      - { series: 'everzone_zone_restarts_total{job="everzone",zone="0"}', values: 5x10 6x9 }
      - { series: 'everzone_zone_restarts_total{job="everzone",zone="1"}', values: 0+1x20 }
      - { series: 'everzone_zone_busy_seconds_total{job="everzone",zone="0"}', values: 0+30x20 }
      - { series: 'everzone_zone_busy_seconds_total{job="everzone",zone="1",instance="a"}', values: 0+54x20 }
      - { series: 'everzone_zone_busy_seconds_total{job="everzone",zone="1",instance="b"}', values: 0+54x20 }
      - { series: 'everzone_zone_journal_lag_seconds{job="everzone",zone="0"}', values: 0x19 3 }
      - { series: 'everzone_zone_journal_lag_seconds{job="everzone",zone="1"}', values: 0.5x20 }
      - { series: 'everzone_zone_disk_free_bytes{job="everzone",zone="0"}', values: 1000000000-1000x20 }
      - { series: 'everzone_zone_disk_free_bytes{job="everzone",zone="1"}', values: 1000000000-1000000x20 }
      - { series: 'everzone_zone_slots{job="everzone",zone="0"}', values: 100x20 }
      - { series: 'everzone_zone_slots_used{job="everzone",zone="0"}', values: 90x20 }
      - { series: 'everzone_zone_slots{job="everzone",zone="1"}', values: 100x20 }
      - { series: 'everzone_zone_slots_used{job="everzone",zone="1"}', values: 95x20 }
      - { series: 'everzone_zone_link_problems{job="everzone",zone="0"}', values: 0x20 }
      - { series: 'everzone_zone_link_problems{job="everzone",zone="1"}', values: 1x20 }
      - { series: 'everzone_zone_quarantined_entities{job="everzone",zone="1"}', values: 0x20 }
      - { series: 'everzone_zone_broken_slices{job="everzone",zone="1"}', values: 1x20 }
    promql_expr_test:
      - expr: count by (alertname, zone) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="EverzoneZoneRestarting",zone="1"}', value: 1 }
          - { labels: '{alertname="EverzoneZoneBusy",zone="1"}', value: 1 }
          - { labels: '{alertname="EverzoneDiskFilling",zone="1"}', value: 1 }
          - { labels: '{alertname="EverzoneDiskSlow",zone="1"}', value: 1 }
          - { labels: '{alertname="EverzoneZoneNearlyFull",zone="1"}', value: 1 }
          - { labels: '{alertname="EverzoneZonesNotLinked",zone="1"}', value: 1 }
          - { labels: '{alertname="EverzoneGameFailing",zone="1"}', value: 1 }

  - name: a full disk is named, and neither its neighbours nor a brief restart are blamed
    interval: 1m
    input_series:
      - { series: 'up{job="everzone"}', values: 1x5 }
      - { series: 'everzone_zone_state{job="everzone",zone="0",state="running"}', values: 1x4 0 }
      - { series: 'everzone_zone_link_problems{job="everzone",zone="0"}', values: 1x5 }
      - { series: 'everzone_zone_state{job="everzone",zone="1",state="running"}', values: 0x5 }
      - { series: 'everzone_zone_state{job="everzone",zone="1",state="unwritable"}', values: 1x5 }
    promql_expr_test:
      - expr: count by (alertname, zone) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - { labels: '{alertname="EverzoneZoneDown",zone="1"}', value: 1 }
          - { labels: '{alertname="EverzoneDiskFull",zone="1"}', value: 1 }

  - name: a gateway that is silent, and then none at all
    interval: 1m
    input_series:
      - { series: 'up{job="everzone",instance="a"}', values: 0x3 stale }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="EverzoneGatewayDown",instance="a"}', value: 1 }]
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: [{ labels: '{alertname="EverzoneGatewayDown"}', value: 1 }]
