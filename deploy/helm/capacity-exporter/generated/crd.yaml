# Code generated from deploy/kustomize/components/observer/crd.yaml by "make chart". DO NOT EDIT.
# Takes the place of Arbiter's CRD of the same name, and accepts its objects.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: observabilityindicants.arbiter.k8s.com.cn
  labels:
    app.kubernetes.io/name: capacity-observer
spec:
  group: arbiter.k8s.com.cn
  scope: Namespaced
  names:
    kind: ObservabilityIndicant
    listKind: ObservabilityIndicantList
    plural: observabilityindicants
    singular: observabilityindicant
    shortNames: [obi]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Source, type: string, jsonPath: .spec.source}
        - {name: Kind, type: string, jsonPath: .spec.targetRef.kind, priority: 1}
        - {name: Target, type: string, jsonPath: .status.target}
        - {name: Interval, type: integer, jsonPath: .spec.metric.metricIntervalSeconds, priority: 1}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Latest, type: string, jsonPath: .status.latest}
        - {name: Recorded, type: date, jsonPath: .status.lastRecordTime}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message', priority: 1}
      schema:
        openAPIV3Schema:
          description: A short history of metrics about a Node, a Pod or the cluster, for schedulers to read.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              description: What to fetch, about what, and from where.
              type: object
              required: [source, targetRef]
              properties:
                source:
                  description: The name of a plugin, such as metrics-server or prometheus.
                  type: string
                  minLength: 1
                  maxLength: 253
                targetRef:
                  description: The Node or Pod to measure. With another kind, or neither name nor labels, there is no target.
                  type: object
                  required: [group, version, kind]
                  properties:
                    group: {type: string, description: Empty for the core group.}
                    version: {type: string, description: v1 for a Node or Pod.}
                    kind: {type: string, description: "Node, Pod, or by habit None."}
                    namespace: {type: string, maxLength: 63, description: Where to look for a Pod. Empty means every namespace.}
                    name: {type: string, maxLength: 253, description: The object's name. It beats labels.}
                    labels:
                      description: Labels that the object must have.
                      type: object
                      maxProperties: 64
                      additionalProperties: {type: string, maxLength: 63}
                    index:
                      description: Which of the objects that match the labels, sorted by name and counted from 0.
                      type: integer
                      format: int64
                      minimum: 0
                      default: 0
                metric:
                  description: The metrics, how often they are fetched and how long they are kept.
                  type: object
                  required: [metricIntervalSeconds, timeRangeSeconds, historyLimit, metrics]
                  properties:
                    metricIntervalSeconds:
                      description: The time between fetches, and the width of the window that each covers.
                      type: integer
                      format: int64
                      minimum: 5
                      maximum: 604800
                    timeRangeSeconds:
                      description: Keep as many records as fall in this time, up to 1000.
                      type: integer
                      format: int64
                      minimum: 0
                      maximum: 31622400
                    historyLimit:
                      description: Keep at least this many records, whatever the time range.
                      type: integer
                      format: int64
                      minimum: 1
                      maximum: 1000
                    metrics:
                      description: The metrics, by name. The metrics-server plugin has cpu and memory.
                      type: object
                      maxProperties: 32
                      x-kubernetes-validations:
                        - rule: self.all(name, size(name) > 0 && size(name) <= 253)
                          message: a metric's name must have 1 to 253 characters
                      additionalProperties:
                        type: object
                        required: [unit]
                        properties:
                          unit: {type: string, maxLength: 63, description: A label for the values. Nothing is converted.}
                          query:
                            type: string
                            maxLength: 8192
                            description: |-
                              A Go template over the target that gives the plugin's query. It sees .metadata.name and
                              .metadata.labels; of a Pod also .metadata.namespace and .spec.nodeName, and of a Node
                              .status.addresses. A missing field is an error.
                              A value is escaped for the quotes that it stands in, and as a regular expression after =~
                              or !~ and in label_replace. Outside quotes it must be a number, or a plain word if the
                              plugin does not speak PromQL. The functions are index, eq, ne, and, or, not and len; range
                              cannot be nested.
                          description: {type: string, maxLength: 1024, description: A note for people.}
                          aggregations:
                            description: How to reduce the window to one value. The shipped plugins use only the first.
                            type: array
                            maxItems: 16
                            items: {type: string, maxLength: 63}
                trace: {type: object, description: Unused.}
                log: {type: object, description: Unused.}
            status:
              description: Written by the observer.
              type: object
              nullable: true
              x-kubernetes-preserve-unknown-fields: true
              properties:
                phase: {type: string, description: Fetching once an observer has adopted the indicant.}
                target: {type: string, description: The name of the object that the last tick found.}
                latest: {type: string, description: "What the last tick fetched, for people."}
                lastRecordTime: {type: string, format: date-time, description: When a record was last added.}
                conditions:
                  description: One condition, Ready, which tells how the last tick went.
                  type: array
                  items:
                    type: object
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason:
                        type: string
                        description: |-
                          When several metrics fail, this is the reason of the first by name.
                          Fetched: every metric got a record. Only this has the status True.
                          InvalidSpec: there is no metric to fetch, or there are too many.
                          NoPlugin: no plugin has this name, and a socket has never answered or the indicant was served
                          before. Otherwise an indicant with another source is left for another observer.
                          PluginUnavailable: the plugin is down.
                          PluginBusy: no call could start within the interval. Raise --fetch.concurrency.
                          TargetNotFound, IndexOutOfRange: no object has that name, or too few match the labels.
                          TargetAmbiguous: Pods in several namespaces have that name.
                          LookupFailed: nodes or pods could not be listed.
                          BadTemplate: the query does not parse, or names a missing field.
                          UnsupportedAggregation: the plugin does not offer it.
                          EmptyResult, NotANumber: there is no data, or it is NaN or infinite.
                          ResultTooLarge: one record is over the metric's share of the bytes, or an answer is over 4
                          MiB.
                          Timeout: no answer came within --fetch.timeout or the interval.
                          FetchFailed: any other error of the plugin, such as bad PromQL.
                      message: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      lastHeartbeatTime: {type: string, format: date-time}
                      lastTransitionTime: {type: string, format: date-time}
                metrics:
                  description: |-
                    Each metric's history, in a list of one entry. It has the newest historyLimit records, or
                    timeRangeSeconds over the interval if that is more, up to 1000. The metrics share 512 KiB equally,
                    to fit etcd.
                    The history stays when a fetch fails or the target is missing, and is trimmed to a new limit. It is
                    dropped when another object becomes the target, even under the same name, and starts afresh when the
                    source, query, unit or aggregations change.
                    A new or edited indicant is fetched within about a second, and then at a point of its interval that
                    its UID fixes, to spread the load.
                  type: object
                  additionalProperties:
                    type: array
                    items:
                      type: object
                      properties:
                        unit: {type: string}
                        targetItem: {type: string, description: The name of the object that the records are about.}
                        targetUID: {type: string, description: That object's UID.}
                        definition: {type: string, description: "A digest of the source, query, unit and aggregations behind the records."}
                        startTime: {type: string, format: date-time, description: The start of the newest record's window.}
                        endTime: {type: string, format: date-time, description: The end of the newest record's window.}
                        # Left without a schema, which the API server would walk for every record at every tick.
                        records:
                          description: A list, oldest first, of timestamp (an integer, Unix milliseconds) and value (a string, a decimal number or JSON).
                          x-kubernetes-preserve-unknown-fields: true
