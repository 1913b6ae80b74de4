# An Alertmanager configuration for the capacity alerts; see docs/alerts.md. It loads as it is and
# notifies no one: give "page" and "ticket" an integration, or merge the routes and inhibit_rules into yours.
route:
  receiver: ticket
  routes:
    - matchers: ['alertname=~"Capacity.+"']
      # One message for a pool or a namespace, however many of its nodes or resources have the fault.
      group_by: [cluster, alertname, pool, namespace, exported_namespace]
      group_wait: 1m
      group_interval: 10m
      repeat_interval: 24h
      routes:
        - matchers: [severity="critical"]
          receiver: page
          group_wait: 30s
          repeat_interval: 4h
        - matchers: [severity="info"]
          receiver: discard

receivers:
  - name: page
    # webhook_configs: [{url: "https://pager.example.com/hook", send_resolved: true}]
  - name: ticket
  - name: discard

inhibit_rules:
  # A node that evicts already needs no warning that it might.
  - source_matchers: [alertname="CapacityNodeMemoryPressure"]
    target_matchers: ['alertname=~"CapacityNodeMemoryNearEviction|CapacityNodeMemoryLimitsOvercommitted(Info)?|CapacityNodeSystemOverReservation"']
    equal: [cluster, node]
  - source_matchers: [alertname="CapacityNodeDiskPressure"]
    target_matchers: [alertname="CapacityNodeNearEviction", 'cause=~"disk_space|inodes"']
    equal: [cluster, node]
  - source_matchers: [alertname="CapacityNodePIDPressure"]
    target_matchers: [alertname="CapacityNodeNearEviction", cause="pids"]
    equal: [cluster, node]
  # The info on overcommit goes on firing beside the warning.
  - source_matchers: [alertname="CapacityNodeMemoryLimitsOvercommitted"]
    target_matchers: [alertname="CapacityNodeMemoryLimitsOvercommittedInfo"]
    equal: [cluster, node]
  # A full pool needs no forecast, nor to hear that it has no node to spare. Info never mutes a warning.
  - source_matchers: ['alertname=~"(CapacityPoolRequestsNearlyFull|CapacityPoolPodSlotsRunningOut)(Info)?|CapacityPoolNearCeiling"']
    target_matchers: ['alertname=~"(CapacityPoolRequestsFillingUp|CapacityPoolCannotLoseNode)(Info)?"']
    equal: [cluster, pool, resource, severity]
  # Without nodes or pods, the other sources do not matter.
  - source_matchers: [alertname="CapacityExporterStale", 'source=~"nodes|pods"']
    target_matchers: ['alertname=~"CapacityExporterWithoutUsage|CapacityExporterStale(Info)?"', 'source!~"nodes|pods"']
    equal: [cluster]
