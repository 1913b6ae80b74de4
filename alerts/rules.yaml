# The alerts of capacity-exporter; see docs/alerts.md. After a change, run: make generate
#
# Each series is read as "max by (cluster, ...) (last_over_time(...[5m]))", or min where less is worse.
# The aggregation merges replicas and keeps clusters apart. The window carries a pending alert
# over a restart, so every "for" must outlast it.
#
# The number before "# threshold" is the one to tune, and the one that the Helm chart's values replace.
#
# Where an alert has a warning and a lesser case, the lesser is named NAMEInfo. Under one name, kube-prometheus-stack's
# inhibit rules would mute one pool's info for another pool's warning.
#
# Links are empty until a rule of yours records capacity:alert_links:info; see "Links" in docs/alerts.md.
# The size of a virtual node (pool="virtual-kubelet") is made up, so it raises nothing.
groups:
  - name: capacity-exporter.nodes
    rules:
      # A cause of danger that lasts or keeps coming back. It starts once it has held in over 15 of the last
      # 45 minutes, and then keeps itself until 45 minutes pass without it, so that it cannot flap.
      # The kubelet holds a condition for 5 minutes after a spike and the window adds 5: one spike is too little.
      # It ends early for a node that is gone, cordoned, or dead with the condition left standing.
      - record: node:capacity_lasting_danger:info
        expr: |
          (
            count_over_time(
              max by (cluster, pool, node, cause) (last_over_time(capacity_node_danger[5m]))[45m:1m]
            ) > bool 15 == 1
            and on (cluster, node, cause) last_over_time(capacity_node_danger[5m])
            or
            max by (cluster, pool, node, cause) (last_over_time(capacity_node_danger[45m]))
            and on (cluster, node, cause) node:capacity_lasting_danger:info
          )
          and on (cluster, pool, node) max_over_time(capacity_node_schedulable{pool!="virtual-kubelet"}[5m]) == 1

      # The three alerts on pressure have no "for": the recording rule does the waiting.
      - alert: CapacityNodeMemoryPressure
        expr: |
          max by (cluster, pool, node) (node:capacity_lasting_danger:info{cause="memory_pressure"})
        labels:
          severity: critical
        annotations:
          summary: A node keeps running out of memory.
          description: >-
            The kubelet of node {{ $labels.node }} has reported MemoryPressure for long or again and again,
            most recently within the last 45 minutes, and evicts pods to recover.
            {{- with printf "max(capacity_node_usage_ratio{cluster=%q, node=%q, resource='memory', basis='capacity'})"
            $labels.cluster $labels.node | query }}
            The node uses {{ . | first | value | humanizePercentage }} of its memory.{{ end }}
            First step: run "capacity-exporter explain {{ $labels.node }}" to see what holds the memory.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitynodememorypressure.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-node?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}&var-node={{
            urlquery $labels.node }}{{ end }}

      - alert: CapacityNodeDiskPressure
        expr: |
          max by (cluster, pool, node) (node:capacity_lasting_danger:info{cause="disk_pressure"})
        labels:
          severity: warning
        annotations:
          summary: A node keeps running out of disk space or inodes.
          description: >-
            The kubelet of node {{ $labels.node }} has reported DiskPressure for long or again and again,
            most recently within the last 45 minutes, and evicts pods to recover.
            First step: run "kubectl describe node {{ $labels.node }}"; its events say what ran out.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitynodediskpressure.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-node?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}&var-node={{
            urlquery $labels.node }}{{ end }}

      - alert: CapacityNodePIDPressure
        expr: |
          max by (cluster, pool, node) (node:capacity_lasting_danger:info{cause="pid_pressure"})
        labels:
          severity: warning
        annotations:
          summary: A node keeps running out of process IDs.
          description: >-
            The kubelet of node {{ $labels.node }} has reported PIDPressure for long or again and again,
            most recently within the last 45 minutes, and evicts pods to recover.
            First step: on the node, run "systemd-cgtop --order=tasks" to find the pod with the most threads.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitynodepidpressure.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-node?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}&var-node={{
            urlquery $labels.node }}{{ end }}

      # The exporter decides what is near. The headroom is read only for the description.
      - alert: CapacityNodeMemoryNearEviction
        expr: |
          min by (cluster, pool, node) (
            min_over_time(capacity_node_eviction_headroom{pool!="virtual-kubelet", resource="memory"}[45m])
          )
          and on (cluster, node) (
            last_over_time(capacity_node_danger{cause=~"node_memory|pod_memory"}[5m])
            or node:capacity_lasting_danger:info{cause=~"node_memory|pod_memory"}
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A node is close to evicting pods for lack of memory.
          description: >-
            At its lowest in the last 45 minutes, node {{ $labels.node }}
            {{ if gt $value 0.0 }}had at most {{ $value | humanize1024 }}B of{{ else }}had no{{ end }}
            memory left before pods are evicted or killed.
            First step: run "capacity-exporter explain {{ $labels.node }}" to see which pods would go first.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitynodememoryneareviction.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-node?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}&var-node={{
            urlquery $labels.node }}{{ end }}

      # These causes need --kubelet.stats.
      - alert: CapacityNodeNearEviction
        expr: |
          max by (cluster, pool, node, cause) (
            last_over_time(capacity_node_danger{pool!="virtual-kubelet", cause=~"disk_space|inodes|pids"}[5m])
            or node:capacity_lasting_danger:info{cause=~"disk_space|inodes|pids"}
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A node is close to evicting pods for lack of disk space, inodes or PIDs.
          description: >-
            By its kubelet's own figures, node {{ $labels.node }} is running out of
            {{ if eq $labels.cause "disk_space" }}disk space{{ else if eq $labels.cause "pids" }}PIDs{{
            else }}inodes{{ end }}, or has been in the last 45 minutes.
            First step: run "capacity-exporter explain {{ $labels.node }} --kubelet.stats=proxy"
            to see how much is left.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitynodeneareviction.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-node?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}&var-node={{
            urlquery $labels.node }}{{ end }}

      # The longer windows keep usage that hovers at a threshold from restarting the wait.
      # A node with one pod slot (Fargate) is cut to the size of its pod, and shares nothing.
      - alert: CapacityNodeMemoryLimitsOvercommitted
        expr: |
          max by (cluster, pool, node) (
            last_over_time(
              capacity_node_limit_ratio{pool!="virtual-kubelet", resource="memory", basis="allocatable"}[5m]
            )
          ) > 1.5 # threshold
          and on (cluster, node) (
            last_over_time(capacity_node_danger{cause=~"memory_pressure|node_memory|pod_memory"}[15m])
            or node:capacity_lasting_danger:info{cause=~"memory_pressure|node_memory|pod_memory"}
            or max_over_time(capacity_node_usage_ratio{resource="memory", basis="capacity"}[15m]) > 0.85
            or max_over_time(capacity_node_pod_usage{resource="memory"}[15m])
              > 0.8 * last_over_time(capacity_node_allocatable{resource="memory"}[15m])
          )
          unless on (cluster, node) last_over_time(capacity_node_allocatable{resource="pods"}[5m]) == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A node's memory is overcommitted, and much of it is in use.
          description: >-
            Memory limits on node {{ $labels.node }} add up to {{ $value | humanizePercentage }} of allocatable.
            Little memory is left: if its pods grow towards their limits, some will be evicted or killed.
            First step: run "capacity-exporter explain {{ $labels.node }}"
            and raise the requests of the pods that use the most above them.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitynodememorylimitsovercommitted.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-over-100?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}&var-node={{
            urlquery $labels.node }}{{ end }}

      # This goes on beside the warning, which inhibits it. If it gave way, each change of severity would restart
      # its wait and leave a gap with no alert.
      - alert: CapacityNodeMemoryLimitsOvercommittedInfo
        expr: |
          max by (cluster, pool, node) (
            last_over_time(
              capacity_node_limit_ratio{pool!="virtual-kubelet", resource="memory", basis="allocatable"}[5m]
            )
          ) > 1.5 # threshold
          unless on (cluster, node) last_over_time(capacity_node_allocatable{resource="pods"}[5m]) == 1
        for: 30m
        labels:
          severity: info
        annotations:
          summary: A node's memory limits are far above its allocatable.
          description: >-
            Memory limits on node {{ $labels.node }} add up to {{ $value | humanizePercentage }} of allocatable.
            {{- with printf "max(capacity_node_usage_ratio{cluster=%q, node=%q, resource='memory', basis='capacity'})"
            $labels.cluster $labels.node | query }}
            The node uses {{ . | first | value | humanizePercentage }} of its memory.
            {{- else }} Its usage is unknown, so this may be more urgent than it looks.{{ end }}
            First step: run "capacity-exporter explain {{ $labels.node }}" to compare limits with usage.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitynodememorylimitsovercommitted.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-over-100?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}&var-node={{
            urlquery $labels.node }}{{ end }}

      - alert: CapacityNodeCPULimitsOvercommitted
        expr: |
          max by (cluster, pool, node) (
            last_over_time(capacity_node_limit_ratio{pool!="virtual-kubelet", resource="cpu", basis="allocatable"}[5m])
          ) > 3 # threshold
          unless on (cluster, node) last_over_time(capacity_node_allocatable{resource="pods"}[5m]) == 1
        for: 30m
        labels:
          severity: info
        annotations:
          summary: A node's CPU limits are far above its allocatable.
          description: >-
            CPU limits on node {{ $labels.node }} add up to {{ $value | humanizePercentage }} of allocatable.
            Pods that burst together will slow down; none is killed for it.
            First step: run "capacity-exporter explain {{ $labels.node }}" to compare limits with usage.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitynodecpulimitsovercommitted.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-over-100?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}&var-node={{
            urlquery $labels.node }}{{ end }}

      # A difference, because there is no ratio when allocatable is 0.
      - alert: CapacityNodeRequestsOverAllocatable
        expr: |
          max by (cluster, pool, node, resource, unit) (
            last_over_time(capacity_node_requested{pool!="virtual-kubelet"}[5m])
            - last_over_time(capacity_node_allocatable[5m])
          ) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A node's pods request more than it can give.
          description: >-
            Requests for {{ $labels.resource }} on node {{ $labels.node }} exceed allocatable by
            {{ if eq $labels.unit "byte" }}{{ $value | humanize1024 }}B{{ else }}{{ $value | humanize }}{{ end }}.
            Allocatable shrank, or pods bypassed the scheduler.
            First step: run "capacity-exporter explain {{ $labels.node }}" to see which.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitynoderequestsoverallocatable.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-over-100?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}&var-node={{
            urlquery $labels.node }}{{ end }}

      # With source="none" the gap below capacity may be only an eviction threshold, so it counts only on a full node.
      - alert: CapacityNodeSystemOverReservation
        expr: |
          max by (cluster, pool, node) (
            last_over_time(capacity_node_system_usage_ratio{pool!="virtual-kubelet", resource="memory"}[5m])
          ) > 1.25 # threshold
          and on (cluster, node) (
            last_over_time(capacity_node_reservation_info{source!="none"}[5m])
            or last_over_time(capacity_node_usage_ratio{resource="memory", basis="allocatable"}[5m]) > 0.9
          )
          unless on (cluster, node) last_over_time(capacity_node_allocatable{resource="pods"}[5m]) == 1
        for: 1h
        labels:
          severity: info
        annotations:
          summary: A node's system uses more memory than is reserved for it.
          description: >-
            Outside its pods, node {{ $labels.node }} uses {{ $value | humanizePercentage }} of the memory held back
            for the system.
            The excess comes out of what the scheduler promises to pods.
            First step: on the node, run "systemd-cgtop -m" to see which daemon holds it.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitynodesystemoverreservation.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-node?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}&var-node={{
            urlquery $labels.node }}{{ end }}

  - name: capacity-exporter.pools
    rules:
      # The share of a pool that new pods cannot have: requested, or on a cordoned or unready node.
      # A pool that has one pod to a node is meant to be full, and is left out.
      - record: pool:capacity_present_taken:ratio
        expr: |
          max by (cluster, pool, resource) (
            1 - last_over_time(capacity_pool_free{resource=~"cpu|memory|pods"}[5m])
              / (last_over_time(capacity_pool_allocatable[5m]) > 0)
          )
          and on (cluster, pool) last_over_time(capacity_pool_nodes{state="schedulable"}[5m]) > 0
          unless on (cluster, pool) (
            last_over_time(capacity_pool_allocatable{resource="pods"}[5m])
            <= ignoring (resource, unit) sum without (state) (last_over_time(capacity_pool_nodes[5m]))
          )

      # The same without the pools that are known to grow, for which it is normal to be full.
      - record: pool:capacity_taken:ratio
        expr: |
          pool:capacity_present_taken:ratio
          and on (cluster, pool) last_over_time(capacity_pool_info{autoscaled!="true"}[5m])

      # The same for the pools of a fixed size, whose alerts are warnings. For the rest they are info.
      - record: pool:capacity_fixed_taken:ratio
        expr: |
          pool:capacity_taken:ratio
          and on (cluster, pool) last_over_time(capacity_pool_info{autoscaled="false"}[5m])

      # How many times its present size an autoscaled pool can become. It grows by whole nodes, and where those
      # differ in size, its ceiling may bind first.
      - record: pool:capacity_growth:ratio
        expr: |
          min by (cluster, pool, resource) (
            0 * pool:capacity_present_taken:ratio + 1
            + on (cluster, pool) group_left ()
              min by (cluster, pool) (last_over_time(capacity_pool_addable_nodes[5m]))
              / sum by (cluster, pool) (max by (cluster, pool, state) (last_over_time(capacity_pool_nodes[5m])))
            or clamp_min(
              last_over_time(capacity_pool_ceiling[5m]) / (last_over_time(capacity_pool_capacity[5m]) > 0), 1
            )
          )

      # The share that is taken of all that a pool can have: at its ceiling if it has one, or else as it is.
      - record: pool:capacity_ceiling_taken:ratio
        expr: |
          pool:capacity_present_taken:ratio / pool:capacity_growth:ratio
          or pool:capacity_taken:ratio

      # The days left at the growth since this time yesterday, which a daily cycle does not move. One big rollout
      # is no trend: the growth must be spread over both halves of the day, or have gone on the day before.
      - record: pool:capacity_until_full:days
        expr: |
          (1 - pool:capacity_ceiling_taken:ratio)
            / (pool:capacity_ceiling_taken:ratio - pool:capacity_ceiling_taken:ratio offset 1d > 0)
          and (
            (pool:capacity_ceiling_taken:ratio - pool:capacity_ceiling_taken:ratio offset 12h)
              / (pool:capacity_ceiling_taken:ratio - pool:capacity_ceiling_taken:ratio offset 1d) > 0.25 < 0.75
            or
            (pool:capacity_ceiling_taken:ratio offset 1d - pool:capacity_ceiling_taken:ratio offset 2d)
              / (pool:capacity_ceiling_taken:ratio - pool:capacity_ceiling_taken:ratio offset 1d) > 0.5
          )

      - alert: CapacityPoolNearCeiling
        expr: |
          pool:capacity_present_taken:ratio > 0.9 # threshold
          and (
            pool:capacity_growth:ratio <= 1.1
            or pool:capacity_growth:ratio and on (cluster, pool) last_over_time(capacity_pool_addable_nodes[5m]) <= 1
          )
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: An autoscaled pool is nearly full, and can add few or no nodes.
          description: >-
            {{ $value | humanizePercentage }} of the allocatable {{ $labels.resource }} of pool {{ $labels.pool }}
            is requested, or on nodes that take no pods.
            {{- with printf "min(last_over_time(capacity_pool_addable_nodes{cluster=%q, pool=%q}[5m]))"
            $labels.cluster $labels.pool | query }}
            Nodes that its autoscaler can still add: {{ . | first | value }}.{{ end }}
            First step: run "capacity-exporter report --by pool" to see which limit to raise.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitypoolnearceiling.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-cluster?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}{{ end }}

      - alert: CapacityPoolRequestsNearlyFull
        expr: |
          pool:capacity_taken:ratio{resource!="pods"} > 0.9 # threshold
          and pool:capacity_fixed_taken:ratio
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A pool of fixed size has little room for new pods.
          description: >-
            {{ $value | humanizePercentage }} of the allocatable {{ $labels.resource }} of pool {{ $labels.pool }}
            is requested, or on nodes that take no pods.
            First step: run "capacity-exporter report --by namespace" to see who requests more than they use.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitypoolrequestsnearlyfull.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-cluster?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}{{ end }}

      - alert: CapacityPoolRequestsNearlyFullInfo
        expr: |
          pool:capacity_taken:ratio{resource!="pods"} > 0.9 # threshold
          unless pool:capacity_fixed_taken:ratio
        for: 30m
        labels:
          severity: info
        annotations:
          summary: A pool that may not grow has little room for new pods.
          description: >-
            {{ $value | humanizePercentage }} of the allocatable {{ $labels.resource }} of pool {{ $labels.pool }}
            is requested, or on nodes that take no pods.
            This is only info because it is unknown whether an autoscaler grows the pool. Declare it in the exporter's
            config: "nodePools: [{name: {{ $labels.pool }}, autoscaled: false}]" for a warning, or true for no alert.
            First step: run "capacity-exporter report --by namespace" to see who requests more than they use.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitypoolrequestsnearlyfull.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-cluster?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}{{ end }}

      - alert: CapacityPoolPodSlotsRunningOut
        expr: |
          pool:capacity_taken:ratio{resource="pods"} > 0.9 # threshold
          and pool:capacity_fixed_taken:ratio
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A pool of fixed size has few pod slots left.
          description: >-
            {{ $value | humanizePercentage }} of the pod slots of pool {{ $labels.pool }} are in use, or on nodes that
            take no pods.
            First step: run "capacity-exporter report --by namespace" to see who runs the most pods.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitypoolpodslotsrunningout.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-cluster?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}{{ end }}

      - alert: CapacityPoolPodSlotsRunningOutInfo
        expr: |
          pool:capacity_taken:ratio{resource="pods"} > 0.9 # threshold
          unless pool:capacity_fixed_taken:ratio
        for: 30m
        labels:
          severity: info
        annotations:
          summary: A pool that may not grow has few pod slots left.
          description: >-
            {{ $value | humanizePercentage }} of the pod slots of pool {{ $labels.pool }} are in use, or on nodes that
            take no pods.
            This is only info because it is unknown whether an autoscaler grows the pool. Declare it in the exporter's
            config: "nodePools: [{name: {{ $labels.pool }}, autoscaled: false}]" for a warning, or true for no alert.
            First step: run "capacity-exporter report --by namespace" to see who runs the most pods.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitypoolpodslotsrunningout.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-cluster?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}{{ end }}

      - alert: CapacityPoolRequestsFillingUp
        expr: |
          pool:capacity_until_full:days < 4 # threshold
          and (pool:capacity_fixed_taken:ratio or pool:capacity_growth:ratio)
        for: 2h
        labels:
          severity: warning
        annotations:
          summary: A pool will be full within days, even at its greatest size.
          description: >-
            At the last day's growth, requests for {{ $labels.resource }} will fill pool {{ $labels.pool }} in
            {{ $value | printf "%.1f" }} days.
            First step: run "capacity-exporter report --by namespace" to see who requests the most.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitypoolrequestsfillingup.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-cluster?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}{{ end }}

      - alert: CapacityPoolRequestsFillingUpInfo
        expr: |
          pool:capacity_until_full:days < 4 # threshold
          unless (pool:capacity_fixed_taken:ratio or pool:capacity_growth:ratio)
        for: 2h
        labels:
          severity: info
        annotations:
          summary: A pool that may not grow will be full within days.
          description: >-
            At the last day's growth, requests for {{ $labels.resource }} will fill pool {{ $labels.pool }} in
            {{ $value | printf "%.1f" }} days.
            This is only info because it is unknown whether an autoscaler grows the pool. Declare it in the exporter's
            config: "nodePools: [{name: {{ $labels.pool }}, autoscaled: false}]" for a warning, or true for no alert.
            First step: run "capacity-exporter report --by namespace" to see who requests the most.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitypoolrequestsfillingup.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-cluster?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}{{ end }}

      # The requests over the room left without the largest node. That is a sum, so where packing leaves a pod
      # of some node with no room, it is raised to just over 1.
      - record: pool:capacity_node_loss:ratio
        expr: |
          clamp_min(max by (cluster, pool, resource) (last_over_time(capacity_pool_node_loss_ratio[5m])), 1.001)
          and on (cluster, pool, resource) last_over_time(capacity_pool_node_loss_unplaced_pods[5m]) > 0
          or max by (cluster, pool, resource) (last_over_time(capacity_pool_node_loss_ratio[5m]))

      # A pool of one node has no such ratio. One of two or three would have to keep a half or a third empty,
      # which an ordinary pool does not, so there it is info.
      - alert: CapacityPoolCannotLoseNode
        expr: |
          pool:capacity_node_loss:ratio > 1 # threshold
          and pool:capacity_fixed_taken:ratio
          and on (cluster, pool)
            sum by (cluster, pool) (max by (cluster, pool, state) (last_over_time(capacity_pool_nodes[5m]))) > 3
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A pool's pods would not fit without one of its nodes.
          description: >-
            {{ if eq $value 1.001 -}}
            A node of pool {{ $labels.pool }} has a pod for which no other node would have enough free
            {{ $labels.resource }}.
            {{- else -}}
            Without its largest node, requests for {{ $labels.resource }} in pool {{ $labels.pool }}
            would be {{ $value | humanizePercentage }} of the room left.
            {{- end }}
            First step: run "capacity-exporter simulate lose --each node" to see which pods would wait.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitypoolcannotlosenode.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-headroom?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}{{ end }}

      - alert: CapacityPoolCannotLoseNodeInfo
        expr: |
          pool:capacity_node_loss:ratio > 1 # threshold
          and pool:capacity_taken:ratio
          unless (
            pool:capacity_fixed_taken:ratio
            and on (cluster, pool)
              sum by (cluster, pool) (max by (cluster, pool, state) (last_over_time(capacity_pool_nodes[5m]))) > 3
          )
        for: 1h
        labels:
          severity: info
        annotations:
          summary: A pool's pods would not fit without one of its nodes.
          description: >-
            {{ if eq $value 1.001 -}}
            A node of pool {{ $labels.pool }} has a pod for which no other node would have enough free
            {{ $labels.resource }}.
            {{- else -}}
            Without its largest node, requests for {{ $labels.resource }} in pool {{ $labels.pool }}
            would be {{ $value | humanizePercentage }} of the room left.
            {{- end }}
            {{- if printf "pool:capacity_fixed_taken:ratio{cluster=%q, pool=%q}" $labels.cluster $labels.pool | query }}
            This is only info because a pool of two or three nodes seldom keeps one spare.
            {{- else }}
            This is only info because it is unknown whether an autoscaler grows the pool. Declare it in the exporter's
            config: "nodePools: [{name: {{ $labels.pool }}, autoscaled: false}]" for a warning
            from four nodes up, or true for no alert.
            {{- end }}
            First step: run "capacity-exporter simulate lose --each node" to see which pods would wait.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitypoolcannotlosenode.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-headroom?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}{{ end }}

      # One alert for each label: the worst node changes from time to time, and would start the wait again.
      - alert: CapacityLossLeavesPodsUnplaced
        expr: |
          max by (cluster, label) (last_over_time(capacity_loss_unplaced_pods[5m])) > 0 # threshold
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Some pods would find no node if a zone or a node were lost.
          description: >-
            If the nodes with one value of {{ $labels.label }} were lost, up to {{ $value }} of their pods
            would find no node.
            First step: run "capacity-exporter simulate lose --each {{ $labels.label }}".
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitylossleavespodsunplaced.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-headroom?var-cluster={{
            urlquery $labels.cluster }}{{ end }}

      - alert: CapacityPoolReservationDrift
        expr: |
          max by (cluster, pool, resource, unit) (
            last_over_time(capacity_pool_reserved_drift[5m])
            and abs(last_over_time(capacity_pool_reserved_drift[5m]))
              > last_over_time(capacity_pool_capacity[5m]) * 0.01 # threshold
          )
        for: 1h
        labels:
          severity: info
        annotations:
          summary: A pool's reservation differs from its policy.
          description: >-
            Pool {{ $labels.pool }} holds back {{ if gt $value 0.0 }}more{{ else }}less{{ end }}
            {{ $labels.resource }} than its policy says:
            the difference is {{ if eq $labels.unit "byte" }}{{ $value | humanize1024 }}B{{ else }}{{ $value | printf
            "%.3g" }} cores{{ end }}.
            First step: query capacity_node_reservation_info{state!="matches"} for the nodes that differ.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitypoolreservationdrift.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-reservations?var-cluster={{
            urlquery $labels.cluster }}&var-pool={{ urlquery $labels.pool }}{{ end }}

  # OpenShift sets "namespace" to the exporter's own on every series and alert, and ours becomes "exported_namespace".
  - name: capacity-exporter.workloads
    rules:
      # By the age of the oldest pod, for a busy queue is never empty even when an autoscaler keeps up.
      - alert: CapacityPodsUnschedulable
        expr: |
          max by (cluster, namespace, exported_namespace) (
            last_over_time(capacity_pending_pods{reason="unschedulable"}[5m])
          )
          and
          time() - max by (cluster, namespace, exported_namespace) (
            last_over_time(capacity_pending_oldest_timestamp_seconds{reason="unschedulable"}[5m])
          ) > 60 * 10 # threshold
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Pods stay unschedulable.
          description: >-
            {{ $namespace := or $labels.exported_namespace $labels.namespace -}}
            The scheduler finds no node for {{ $value | printf "%.0f" }} pod{{ if gt $value 1.0 }}s{{ end }} in
            namespace {{ $namespace }}.
            {{- with printf "time() - max(capacity_pending_oldest_timestamp_seconds{cluster=%q, namespace=%q,
            exported_namespace=%q, reason='unschedulable'})"
            $labels.cluster $labels.namespace $labels.exported_namespace | query }}
            The oldest has waited {{ . | first | value | humanizeDuration }}.{{ end }}
            First step: run "kubectl -n {{ $namespace }} get events --field-selector reason=FailedScheduling".
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacitypodsunschedulable.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-cluster?var-cluster={{
            urlquery $labels.cluster }}{{ end }}

      - alert: CapacityClassDoesNotFit
        expr: |
          max by (cluster, resource_pool, class) (last_over_time(capacity_class_fits[5m])) == 0
          and on (cluster, resource_pool, class) last_over_time(capacity_class_info{autoscaled="false"}[5m])
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: No more pods of a class can start.
          description: >-
            Class {{ $labels.resource_pool }}/{{ $labels.class }} has room for 0 more pods, and no autoscaler will
            change that.
            {{- with printf "capacity_class_limited_by{cluster=%q, resource_pool=%q, class=%q}"
            $labels.cluster $labels.resource_pool $labels.class | query }}
            It is limited by {{ . | first | label "limit" }}.{{ end }}
            First step: run "capacity-exporter fit --class {{ $labels.resource_pool }}/{{ $labels.class }}".
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacityclassdoesnotfit.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-headroom?var-cluster={{
            urlquery $labels.cluster }}&var-resource_pool={{ urlquery $labels.resource_pool }}{{ end }}

      - alert: CapacityClassDoesNotFitInfo
        expr: |
          max by (cluster, resource_pool, class) (last_over_time(capacity_class_fits[5m])) == 0
          and on (cluster, resource_pool, class) last_over_time(capacity_class_info{autoscaled="unknown"}[5m])
          unless on (cluster, resource_pool, class) last_over_time(capacity_class_info{autoscaled="false"}[5m])
        for: 15m
        labels:
          severity: info
        annotations:
          summary: No more pods of a class can start.
          description: >-
            Class {{ $labels.resource_pool }}/{{ $labels.class }} has room for 0 more pods.
            This is only info because it is unknown whether an autoscaler would add a node. Declare it in the exporter's
            config: "nodePools: [{name: POOL, autoscaled: false}]" for a warning, or true for no alert.
            First step: run "capacity-exporter fit --class {{ $labels.resource_pool }}/{{ $labels.class }}".
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacityclassdoesnotfit.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-headroom?var-cluster={{
            urlquery $labels.cluster }}&var-resource_pool={{ urlquery $labels.resource_pool }}{{ end }}

      # Counts of objects other than pods are left out: a quota of one load balancer is meant to be spent.
      - alert: CapacityQuotaNearlySpent
        expr: |
          max by (cluster, namespace, exported_namespace, resourcequota, resource) (
            last_over_time(capacity_quota_used_ratio{resource=~"(.+/)?(requests|limits)[.].+|cpu|memory|ephemeral-storage|hugepages-.+|(count/)?pods"}[5m])
          ) > 0.9 # threshold
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A ResourceQuota is nearly spent.
          description: >-
            {{ $namespace := or $labels.exported_namespace $labels.namespace -}}
            Namespace {{ $namespace }} has used {{ $value | humanizePercentage }} of the {{ $labels.resource }}
            that its quota {{ $labels.resourcequota }} allows.
            First step: run "kubectl -n {{ $namespace }} describe resourcequota {{ $labels.resourcequota }}".
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacityquotanearlyspent.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-headroom?var-cluster={{
            urlquery $labels.cluster }}{{ end }}

      - alert: CapacityIdleWorkloadsOverdue
        expr: |
          max by (cluster, resource_pool, action) (last_over_time(capacity_idle_due_workloads[5m])) > 0 # threshold
        for: 1h
        labels:
          severity: info
        annotations:
          summary: Idle workloads are overdue for hibernation or deletion.
          description: >-
            {{ $value | printf "%.0f" }} workload{{ if gt $value 1.0 }}s{{ end }}{{ with $labels.resource_pool }} of
            resource pool {{ . }}{{ end }}
            should have been {{ if eq $labels.action "delete" }}deleted{{ else }}hibernated{{ end }} by now.
            The exporter only reports this; it stops nothing.
            First step: query capacity_workload_overdue_seconds for their names.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacityidleworkloadsoverdue.md{{ end }}
          dashboard_url: >-
            {{ with query "capacity:alert_links:info{grafana=~'https?://.+'}" -}}
            {{ . | first | label "grafana" | reReplaceAll "/*$" "/" }}d/capacity-headroom?var-cluster={{
            urlquery $labels.cluster }}{{ end }}

  - name: capacity-exporter.exporter
    rules:
      # The clusters that should have an exporter (or, with none known, this Prometheus), less those that do.
      - alert: CapacityExporterDown
        expr: |
          (
            group by (cluster) (last_over_time(capacity_exporter_build_info[1d]) or up{job="capacity-exporter"})
            or on () vector(1)
          )
          unless on (cluster) capacity_exporter_build_info
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: No capacity-exporter is being scraped.
          description: >-
            No replica of capacity-exporter{{ with $labels.cluster }} in cluster {{ . }}{{ end }} answers scrapes.
            The other capacity alerts cannot fire.
            First step: run "kubectl get pods -A -l app.kubernetes.io/name=capacity-exporter".
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacityexporterdown.md{{ end }}

      # The longer window spans the pauses of a crash loop, in which an exporter answers but never syncs.
      - alert: CapacityExporterStale
        expr: |
          max by (cluster, source) (
            max_over_time(capacity_exporter_source_up{source=~"nodes|pods|loss_simulation"}[10m])
          ) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot read nodes or pods, or simulate their loss.
          description: >-
            {{ $loss := eq $labels.source "loss_simulation" -}}
            No replica of capacity-exporter can
            {{ if $loss }}simulate every loss{{ else }}read {{ $labels.source }}{{ end }}.
            {{- with printf "time() - max(capacity_exporter_source_last_success_timestamp_seconds{cluster=%q,
            source=%q})" $labels.cluster $labels.source | query }}
            The last success was {{ . | first | value | humanizeDuration }} ago.{{ end }}
            The series and alerts that rest on it are absent.
            First step: look for "{{ if $loss }}--loss.label{{ else }}Source is down{{ end }}" in the exporter's log.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacityexporterstale.md{{ end }}

      # Every other source is optional: a role may leave it out on purpose.
      - alert: CapacityExporterStaleInfo
        expr: |
          max by (cluster, source) (
            max_over_time(capacity_exporter_source_up{source!~"nodes|pods|loss_simulation|.+_metrics"}[10m])
          ) == 0
        for: 15m
        labels:
          severity: info
        annotations:
          summary: The exporter cannot read an optional source.
          description: >-
            No replica of capacity-exporter can read {{ $labels.source }}.
            {{- with printf "time() - max(capacity_exporter_source_last_success_timestamp_seconds{cluster=%q,
            source=%q})" $labels.cluster $labels.source | query }}
            The last success was {{ . | first | value | humanizeDuration }} ago.{{ end }}
            The series and alerts that rest on it are absent.
            This is only info because the source is optional, and the exporter's role may not allow it.
            First step: look for "Source is down" in the exporter's log.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacityexporterstale.md{{ end }}

      - alert: CapacityExporterWithoutUsage
        expr: |
          max by (cluster, source) (max_over_time(capacity_exporter_source_up{source=~".+_metrics"}[10m])) == 0
        for: 30m
        labels:
          severity: info
        annotations:
          summary: The exporter gets no usage from metrics-server.
          description: >-
            No replica of capacity-exporter gets {{ $labels.source }} from metrics-server.
            Requests and limits are unaffected, but the alerts on usage cannot fire.
            First step: run "kubectl top node" to see whether metrics-server answers.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacityexporterwithoutusage.md{{ end }}

      - alert: CapacityExporterConfigRejected
        expr: |
          min by (cluster) (last_over_time(capacity_exporter_config_last_reload_successful[5m])) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The exporter refuses its changed config file.
          description: >-
            capacity-exporter still runs on the last good config
            {{- with printf "time() - min(capacity_exporter_config_last_reload_success_timestamp_seconds{cluster=%q})"
            $labels.cluster | query }},
            read {{ . | first | value | humanizeDuration }} ago{{ end }}.
            It will not start again until the file is mended.
            First step: read the exporter's log, which names the line.
          runbook_url: >-
            {{ with query "capacity:alert_links:info{runbooks=~'https?://.+'}" -}}
            {{ . | first | label "runbooks" | reReplaceAll "/*$" "/" }}capacityexporterconfigrejected.md{{ end }}
