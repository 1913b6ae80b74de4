# The alerts of capacity-exporter; see docs/alerts.md. After a change, run: go generate -C alerts
#
# Each series is read as "max by (cluster, ...) (last_over_time(...[5m]))", or min where less is worse.
# The aggregation merges replicas and keeps clusters apart. The window carries a pending alert
# over a restart, so every "for" must outlast it.
groups:
  - name: capacity-exporter.nodes
    rules:
      # A node with one pod slot (Fargate) is cut to the size of its pod, and shares nothing.
      - alert: CapacityNodeMemoryLimitsOvercommitted
        expr: |
          max by (cluster, pool, node) (last_over_time(capacity_node_limit_ratio{resource="memory", basis="allocatable"}[5m])) > 1.5
          unless on (cluster, node) last_over_time(capacity_node_allocatable{resource="pods"}[5m]) == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A node's memory limits are far above its allocatable.
          description: >-
            Memory limits on node {{ $labels.node }} add up to {{ $value | humanizePercentage }} of allocatable.
            If its pods grow towards their limits together, some will be evicted or killed.
          runbook_url: alerts/runbooks/capacitynodememorylimitsovercommitted.md

      - alert: CapacityNodeCPULimitsOvercommitted
        expr: |
          max by (cluster, pool, node) (last_over_time(capacity_node_limit_ratio{resource="cpu", basis="allocatable"}[5m])) > 3
          unless on (cluster, node) last_over_time(capacity_node_allocatable{resource="pods"}[5m]) == 1
        for: 30m
        labels:
          severity: info
        annotations:
          summary: A node's CPU limits are far above its allocatable.
          description: >-
            CPU limits on node {{ $labels.node }} add up to {{ $value | humanizePercentage }} of allocatable.
            Pods that burst together will slow down; none is killed for it.
          runbook_url: alerts/runbooks/capacitynodecpulimitsovercommitted.md

      # A difference, because there is no ratio when allocatable is 0.
      - alert: CapacityNodeRequestsOverAllocatable
        expr: |
          max by (cluster, pool, node, resource, unit) (
            last_over_time(capacity_node_requested[5m]) - last_over_time(capacity_node_allocatable[5m])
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
          runbook_url: alerts/runbooks/capacitynoderequestsoverallocatable.md

      # The exporter decides what is near. The headroom is read only for the description.
      - alert: CapacityNodeMemoryNearEviction
        expr: |
          min by (cluster, pool, node) (min_over_time(capacity_node_eviction_headroom{resource="memory"}[5m]))
          and on (cluster, node) last_over_time(capacity_node_danger{cause=~"node_memory|pod_memory"}[5m])
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A node is close to evicting pods for lack of memory.
          description: >-
            Node {{ $labels.node }}
            {{ if gt $value 0.0 }}has at most {{ $value | humanize1024 }}B of{{ else }}has no{{ end }}
            memory left before the kubelet evicts pods, by metrics-server's reading.
          runbook_url: alerts/runbooks/capacitynodememoryneareviction.md

      # The kubelet holds the condition for 5 minutes after a spike and the window adds 5: one spike wakes nobody.
      # Nor does a node that is cordoned already, or dead with the condition left standing.
      - alert: CapacityNodeMemoryPressure
        expr: |
          max by (cluster, pool, node) (last_over_time(capacity_node_danger{cause="memory_pressure"}[5m]))
          unless on (cluster, node) last_over_time(capacity_node_schedulable[5m]) == 0
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: A node keeps running out of memory.
          description: >-
            The kubelet of node {{ $labels.node }} has reported MemoryPressure for 10 minutes or more, and evicts pods to recover.
            {{- with printf "max(capacity_node_usage_ratio{cluster=%q, node=%q, resource='memory', basis='capacity'})" $labels.cluster $labels.node | query }}
            The node uses {{ . | first | value | humanizePercentage }} of its memory.{{ end }}
          runbook_url: alerts/runbooks/capacitynodememorypressure.md

      # With source="none" the gap below capacity may be only an eviction threshold, so it counts only on a full node.
      - alert: CapacityNodeSystemOverReservation
        expr: |
          max by (cluster, pool, node) (last_over_time(capacity_node_system_usage_ratio{resource="memory"}[5m])) > 1.25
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
            Outside its pods, node {{ $labels.node }} uses {{ $value | humanizePercentage }} of the memory held back for the system.
            The excess comes out of what the scheduler promises to pods.
          runbook_url: alerts/runbooks/capacitynodesystemoverreservation.md

  - name: capacity-exporter.pools
    rules:
      # The share of a pool that new pods cannot have: requested, or on a cordoned or unready node.
      # Only for pools of a fixed size. One that can grow, or has one pod to a node, is meant to be full.
      - record: pool:capacity_fixed_taken:ratio
        expr: |
          max by (cluster, pool, resource) (
            1 - last_over_time(capacity_pool_free{resource=~"cpu|memory|pods"}[5m]) / (last_over_time(capacity_pool_allocatable[5m]) > 0)
          )
          and on (cluster, pool) last_over_time(capacity_pool_info{autoscaled="false"}[5m])
          and on (cluster, pool) last_over_time(capacity_pool_nodes{state="schedulable"}[5m]) > 0
          unless on (cluster, pool) (
            last_over_time(capacity_pool_allocatable{resource="pods"}[5m])
            <= ignoring (resource, unit) sum without (state) (last_over_time(capacity_pool_nodes[5m]))
          )

      - alert: CapacityPoolRequestsNearlyFull
        expr: |
          pool:capacity_fixed_taken:ratio{resource!="pods"} > 0.9
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A pool of fixed size has little room for new pods.
          description: >-
            {{ $value | humanizePercentage }} of the allocatable {{ $labels.resource }} of pool {{ $labels.pool }}
            is requested, or on nodes that take no pods.
          runbook_url: alerts/runbooks/capacitypoolrequestsnearlyfull.md

      - alert: CapacityPoolPodSlotsRunningOut
        expr: |
          pool:capacity_fixed_taken:ratio{resource="pods"} > 0.9
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A pool of fixed size has few pod slots left.
          description: >-
            {{ $value | humanizePercentage }} of the pod slots of pool {{ $labels.pool }} are in use, or on nodes that take no pods.
          runbook_url: alerts/runbooks/capacitypoolpodslotsrunningout.md

      # The days left at the growth since this time yesterday, which a daily cycle does not move. One big rollout
      # is no trend: the growth must be spread over both halves of the day, or have gone on the day before.
      - alert: CapacityPoolRequestsFillingUp
        expr: |
          (1 - pool:capacity_fixed_taken:ratio) / (pool:capacity_fixed_taken:ratio - pool:capacity_fixed_taken:ratio offset 1d > 0) < 4
          and (
            (pool:capacity_fixed_taken:ratio - pool:capacity_fixed_taken:ratio offset 12h)
              / (pool:capacity_fixed_taken:ratio - pool:capacity_fixed_taken:ratio offset 1d) > 0.25 < 0.75
            or
            (pool:capacity_fixed_taken:ratio offset 1d - pool:capacity_fixed_taken:ratio offset 2d)
              / (pool:capacity_fixed_taken:ratio - pool:capacity_fixed_taken:ratio offset 1d) > 0.5
          )
        for: 2h
        labels:
          severity: warning
        annotations:
          summary: A pool of fixed size will be full within days.
          description: >-
            At the last day's growth, requests for {{ $labels.resource }} will fill pool {{ $labels.pool }} in {{ $value | printf "%.1f" }} days.
          runbook_url: alerts/runbooks/capacitypoolrequestsfillingup.md

      # A pool of one node has no such ratio.
      - alert: CapacityPoolCannotLoseNode
        expr: |
          max by (cluster, pool, resource) (last_over_time(capacity_pool_node_loss_ratio[5m])) > 1
          and on (cluster, pool, resource) pool:capacity_fixed_taken:ratio
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A pool's requests would not fit without its largest node.
          description: >-
            Without its largest node, requests for {{ $labels.resource }} in pool {{ $labels.pool }}
            would be {{ $value | humanizePercentage }} of the room left.
          runbook_url: alerts/runbooks/capacitypoolcannotlosenode.md

      - alert: CapacityPoolReservationDrift
        expr: |
          max by (cluster, pool, resource, unit) (
            last_over_time(capacity_pool_reserved_drift[5m])
            and abs(last_over_time(capacity_pool_reserved_drift[5m])) > 0.01 * last_over_time(capacity_pool_capacity[5m])
          )
        for: 1h
        labels:
          severity: info
        annotations:
          summary: A pool's reservation differs from its policy.
          description: >-
            Pool {{ $labels.pool }} holds back {{ if gt $value 0.0 }}more{{ else }}less{{ end }} {{ $labels.resource }} than its policy says:
            the difference is {{ if eq $labels.unit "byte" }}{{ $value | humanize1024 }}B{{ else }}{{ $value | printf "%.3g" }} cores{{ end }}.
          runbook_url: alerts/runbooks/capacitypoolreservationdrift.md

  - name: capacity-exporter.workloads
    rules:
      # By the age of the oldest pod, for a busy queue is never empty even when an autoscaler keeps up.
      - alert: CapacityPodsUnschedulable
        expr: |
          max by (cluster, namespace) (last_over_time(capacity_pending_pods{reason="unschedulable"}[5m]))
          and
          time() - max by (cluster, namespace) (last_over_time(capacity_pending_oldest_timestamp_seconds{reason="unschedulable"}[5m])) > 10 * 60
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Pods stay unschedulable.
          description: >-
            The scheduler finds no node for {{ $value | printf "%.0f" }} pod{{ if gt $value 1.0 }}s{{ end }} in namespace {{ $labels.namespace }}.
            The oldest has waited 15 minutes or more.
          runbook_url: alerts/runbooks/capacitypodsunschedulable.md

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
            Class {{ $labels.resource_pool }}/{{ $labels.class }} has room for 0 more pods, and no autoscaler will change that.
            {{- with printf "capacity_class_limited_by{cluster=%q, resource_pool=%q, class=%q}" $labels.cluster $labels.resource_pool $labels.class | query }}
            It is limited by {{ . | first | label "limit" }}.{{ end }}
          runbook_url: alerts/runbooks/capacityclassdoesnotfit.md

      # Counts of objects other than pods are left out: a quota of one load balancer is meant to be spent.
      - alert: CapacityQuotaNearlySpent
        expr: |
          max by (cluster, namespace, resourcequota, resource) (
            last_over_time(capacity_quota_used_ratio{resource=~"(.+/)?(requests|limits)[.].+|cpu|memory|ephemeral-storage|hugepages-.+|(count/)?pods"}[5m])
          ) > 0.9
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A ResourceQuota is nearly spent.
          description: >-
            Namespace {{ $labels.namespace }} has used {{ $value | humanizePercentage }} of the {{ $labels.resource }}
            that its quota {{ $labels.resourcequota }} allows.
          runbook_url: alerts/runbooks/capacityquotanearlyspent.md

      - alert: CapacityIdleWorkloadsOverdue
        expr: |
          max by (cluster, resource_pool, action) (last_over_time(capacity_idle_due_workloads[5m])) > 0
        for: 1h
        labels:
          severity: info
        annotations:
          summary: Idle workloads are overdue for hibernation or deletion.
          description: >-
            {{ $value | printf "%.0f" }} workload{{ if gt $value 1.0 }}s{{ end }}{{ with $labels.resource_pool }} of resource pool {{ . }}{{ end }}
            should have been {{ if eq $labels.action "delete" }}deleted{{ else }}hibernated{{ end }} by now.
            The exporter only reports this; it stops nothing.
          runbook_url: alerts/runbooks/capacityidleworkloadsoverdue.md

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
            No replica of capacity-exporter{{ with $labels.cluster }} in cluster {{ . }}{{ end }} has answered a scrape for 10 minutes.
            The other capacity alerts cannot fire.
          runbook_url: alerts/runbooks/capacityexporterdown.md

      # The longer window spans the pauses of a crash loop, in which an exporter answers but never syncs.
      - alert: CapacityExporterStale
        expr: |
          max by (cluster, source) (max_over_time(capacity_exporter_source_up{source!~".+_metrics"}[10m])) == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The exporter cannot read one of its sources.
          description: >-
            No replica of capacity-exporter can read {{ $labels.source }}.
            {{- with printf "time() - max(capacity_exporter_source_last_success_timestamp_seconds{cluster=%q, source=%q})" $labels.cluster $labels.source | query }}
            The last success was {{ . | first | value | humanizeDuration }} ago.{{ end }}
            The series and alerts that rest on it are absent.
          runbook_url: alerts/runbooks/capacityexporterstale.md

      - alert: CapacityExporterWithoutUsage
        expr: |
          max by (cluster, source) (max_over_time(capacity_exporter_source_up{source=~".+_metrics"}[10m])) == 0
        for: 30m
        labels:
          severity: info
        annotations:
          summary: The exporter gets no usage from metrics-server.
          description: >-
            No replica of capacity-exporter has had {{ $labels.source }} from metrics-server for 30 minutes.
            Requests and limits are unaffected, but the alerts on usage cannot fire.
          runbook_url: alerts/runbooks/capacityexporterwithoutusage.md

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
            {{- with printf "time() - min(capacity_exporter_config_last_reload_success_timestamp_seconds{cluster=%q})" $labels.cluster | query }},
            read {{ . | first | value | humanizeDuration }} ago{{ end }}.
            It will not start again until the file is mended; its log names the line.
          runbook_url: alerts/runbooks/capacityexporterconfigrejected.md
