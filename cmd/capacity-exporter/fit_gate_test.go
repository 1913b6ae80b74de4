package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// doc is one YAML document. The metadata follows the name.
func doc(apiVersion, kind, name, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n", apiVersion, kind, name, fields)
}

// gateNode has 4 cores and 8Gi, and any other resources that are given.
func gateNode(name, version, labels, taints, resources string) string {
	size := "{cpu: 4, memory: 8Gi, pods: 110, " + resources + "}"
	return doc("v1", "Node", name+", labels: {kubernetes.io/hostname: "+name+", "+labels+"}",
		"spec: {taints: ["+taints+"]}, status: {capacity: "+size+", allocatable: "+size+
			", conditions: [{type: Ready, status: 'True'}], nodeInfo: {kubeletVersion: "+version+"}}")
}

const oneCoreContainer = "containers: [{name: c, resources: {requests: {cpu: 1}}}]"

func templateOf(spec string) string {
	return "template: {metadata: {labels: {app: web}}, spec: {" + spec + "}}"
}

func deploymentOf(fields, podSpec string) string {
	return doc("apps/v1", "Deployment", "web", "spec: {"+fields+templateOf(podSpec)+"}")
}

type gateCase struct {
	name, cluster, manifest string
	code                    int
	phrase                  string
}

// checkGate takes as flags a manifest that is not YAML. A cluster that has no node gets one.
func checkGate(t *testing.T, cases []gateCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if !strings.Contains(c.cluster, "kind: Node") {
				c.cluster += gateNode("a", "v1.34.1", "", "", "")
			}
			question := "-f -"
			if !strings.HasPrefix(c.manifest, "---") {
				question = c.manifest
			}
			got := runProgram(t, c.manifest, "fit --from-file "+tempFile(t, "cluster.yaml", c.cluster+noPolicies)+" "+question)
			if got.code != c.code {
				t.Errorf("exit %d, want %d:\n%s%s", got.code, c.code, got.stdout, got.stderr)
			}
			if c.code == 2 {
				got.stdout = got.stderr
			}
			wantPhrases(t, got.stdout, c.phrase)
		})
	}
}

func TestGateCountsOrNamesWhateverMakesPods(t *testing.T) {
	web, template := deploymentOf("", oneCoreContainer), templateOf(oneCoreContainer)
	rollout := func(fields string) string {
		return doc("argoproj.io/v1alpha1", "Rollout", "web", "spec: {strategy: {canary: {}}, "+fields+template+"}")
	}
	hpa := func(kind, fields string) string {
		return doc("autoscaling/v2", "HorizontalPodAutoscaler", "h",
			"spec: {maxReplicas: 9, scaleTargetRef: {kind: "+kind+", name: web}, "+fields+"}")
	}
	keda := doc("keda.sh/v1alpha1", "ScaledObject", "k", "spec: {minReplicaCount: 5, scaleTargetRef: {name: web}}")
	job := func(name, fields string) string {
		return doc("batch/v1", "Job", name, "spec: {parallelism: 5, "+fields+template+"}")
	}
	configuration := doc("v1", "ConfigMap", "c", "data: {replicas: '9'}") +
		doc("v1", "Service", "s", "spec: {ports: [{port: 80}]}") +
		doc("apiextensions.k8s.io/v1", "CustomResourceDefinition", "c", "spec: {properties: {containers: {}}}") +
		doc("rbac.authorization.k8s.io/v1", "ClusterRole", "r", "rules: []") +
		doc("policy/v1", "PodDisruptionBudget", "p", "spec: {minAvailable: 1}") +
		doc("monitoring.coreos.com/v1", "ServiceMonitor", "m", "spec: {endpoints: []}") +
		doc("monitoring.coreos.com/v1", "PrometheusRule", "r", "spec: {groups: [{labels: {image: a}}]}") +
		doc("kyverno.io/v1", "ClusterPolicy", "p", "spec: {pattern: {containers: []}}")
	checkGate(t, []gateCase{
		{"custom workload", "", rollout("replicas: 5, "), 1, "room for 4, with 5 wanted"},
		{"custom workload with no count", "", web + rollout("replica: 5, "), 3, "SKIPPED NAME Rollout web"},
		{"custom workload with an HPA", "", rollout("") + hpa("Rollout", "minReplicas: 4"), 0, "with 4 wanted"},
		{"two templates", "", rollout("replicas: 1, leader: {containers: []}, "), 3, "SKIPPED NAME Rollout web"},
		{"operator by name", "", web + doc("monitoring.coreos.com/v1", "Prometheus", "p", "spec: {}"), 3,
			"Not counted: 1 object that may make pods"},
		{"operator by field", "", doc("example.com/v1", "Db", "d", "spec: {a: [{readReplicas: 2}]}"), 3, "NAME Db d"},
		{"configuration", "", web + configuration, 0, "Yes: room for 4, with 1 wanted. Limited by cpu. Each pod"},
		{"unknown kind", "", web + doc("example.com/v1", "Topic", "t", "spec: {}"), 0, "describe none: Topic."},
		{"unknown kind that may be anything", "", web + doc("example.com/v1", "Milvus", "m", "spec: {}"), 3, "NAME Milvus m"},
		{"a setting's name with pods", "", web + doc("example.com/v1", "Monitor", "m", "spec: {replicas: 2}"), 3, "NAME Monitor m"},
		{"operator in a k8s.io group", "", web + doc("sparkoperator.k8s.io/v1beta2", "SparkApplication", "etl",
			"spec: {executor: {instances: 50}}"), 3, "NAME SparkApplication etl"},
		{"operator under a podless group", "", web + doc("operator.cert-manager.io/v1", "CertManager", "c", "spec: {}"), 3, "NAME CertManager c"},
		{"Knative's Image", "", web + doc("caching.internal.knative.dev/v1alpha1", "Image", "i", "spec: {image: a}"), 0,
			"Limited by cpu. Each pod"},
		{"a DaemonSet's surge beside the default", "", doc("apps/v1", "DaemonSet", "d",
			"spec: {updateStrategy: {rollingUpdate: {maxSurge: 1}}, "+template+"}"), 2, "must set maxUnavailable to 0, and has 1"},

		{"HPA", "", hpa("Deployment", "minReplicas: 5") + web, 1, "counts as 5, the minimum of Horizontal"},
		{"HPA below the count", "", deploymentOf("replicas: 5, ", oneCoreContainer) + hpa("Deployment", "minReplicas: 2"),
			1, "with 5 wanted"},
		{"HPA of another workload", "", web + hpa("StatefulSet", "minReplicas: 5"), 3, "HorizontalPodAutoscaler h"},
		{"HPA at zero", "", deploymentOf("replicas: 0, ", oneCoreContainer) + hpa("Deployment", "minReplicas: 5"),
			0, "with 0 wanted"},
		{"KEDA at zero", "", deploymentOf("replicas: 0, ", oneCoreContainer) + keda, 1, "with 5 wanted"},

		{"suspended Job", "", job("j", "suspend: true, "), 0, "Job j is suspended"},
		{"suspended CronJob", "", doc("batch/v1", "CronJob", "j",
			"spec: {suspend: true, jobTemplate: {spec: {parallelism: 5, "+template+"}}}"), 0, "with 0 wanted"},
		{"queued Job", "", job("j, labels: {kueue.x-k8s.io/queue-name: q}", "suspend: true, "), 1, "Kueue"},
		{"pod group", "", deploymentOf("", "schedulingGroup: {podGroupName: g}, "+oneCoreContainer), 3, "gang"},
		{"gang Job", "", job("j", "completions: 1, scheduling: {}, "), 3, "gang"},

		{"misspelt kind", "", web + strings.Replace(web, "Deployment", "Deploymnet", 1), 2, "misspelling of Deployment"},
		{"misspelt core kind", "", web + doc("v1", "ResourceQouta", "q", "spec: {}"), 3, "ResourceQouta q"},
		{"misspelt group", "", strings.Replace(web, "apps/", "app/", 1), 2, "served only as apps/v1"},
		{"misspelt count", "", deploymentOf("replica: 9, ", oneCoreContainer), 3, "unknown field spec.replica "},
		{"misspelt minimum", "", web + hpa("Deployment", "minReplica: 5"), 3, "unknown field spec.minReplica "},
		{"misspelt quota", "", web + doc("v1", "ResourceQuota", "q", "spec: {hrad: {}}"), 3, "field spec.hrad"},
		{"misspelt resources", "", strings.Replace(rollout("replicas: 1, "), "resources", "resource", 1), 3,
			"unknown field spec.template.spec.containers.0.resource "},
		{"millibytes", "", strings.Replace(web, "cpu: 1", "memory: 512m", 1), 3, "did you mean 512Mi?"},
		{"bytes", "", strings.Replace(web, "cpu: 1", "memory: 512", 1), 3, "is its unit missing?"},
	})
}

func TestGateAppliesAdmission(t *testing.T) {
	pod := func(spec string) string { return deploymentOf("", spec) }
	high := doc("scheduling.k8s.io/v1", "PriorityClass", "high", "value: 1000")
	quota := func(name, hard, used string) string {
		limit := "hard: {" + name + ": " + hard + "}"
		return doc("v1", "ResourceQuota", "q", "spec: {"+limit+"}, status: {"+limit+", used: {"+name+": "+used+"}}")
	}
	web := pod(oneCoreContainer)
	balancer := doc("v1", "Service", "s", "spec: {type: LoadBalancer, ports: [{port: 80}, {port: 443}]}")
	claim := doc("v1", "PersistentVolumeClaim", "c", "spec: {storageClassName: ssd, resources: {requests: {storage: 2Gi}}}")
	at := func(version string) string { return gateNode("a", version, "", "", "") }
	defaults := doc("v1", "LimitRange", "l", "spec: {limits: [{type: Container, defaultRequest: {cpu: 100m}}]}")
	podLimit := pod("resources: {limits: {cpu: 2}}, containers: [{name: c}]")
	podRequest := pod("resources: {requests: {cpu: 1}}, containers: [{name: c, resources: {limits: {cpu: 500m}}}]")
	const address = "vpc.amazonaws.com/PrivateIPv4Address"
	const onEKS = "kubernetes.io/os: windows, eks.amazonaws.com/nodegroup: w"
	windows := pod("nodeSelector: {kubernetes.io/os: windows}, " + oneCoreContainer)
	checkGate(t, []gateCase{
		{"device without a limit", "", pod("containers: [{resources: {requests: {a.io/gpu: 1}}}]"), 2, "needs a limit"},
		{"huge pages alone", "", pod("containers: [{resources: {limits: {hugepages-2Mi: 2Mi}}}]"), 2, "cpu or memory"},
		{"one name twice", "", pod("containers: [{name: c}, {name: c}]"), 2, "two containers"},
		{"one port twice", "", pod("containers: [{ports: [{hostPort: 80}, {hostPort: 80}]}]"), 2, "given twice"},
		{"bad label", "", pod("nodeSelector: {a: 'b c'}, " + oneCoreContainer), 2, "nodeSelector"},
		{"selector", "", deploymentOf("selector: {matchLabels: {app: db}}, ", oneCoreContainer), 2, "does not match"},
		{"null selector", "", deploymentOf("selector: null, ", oneCoreContainer), 0, "Yes"},
		{"restart policy", "", pod("restartPolicy: Never, " + oneCoreContainer), 2, "cannot have Never"},

		{"policy with no class", high, pod("preemptionPolicy: Never, " + oneCoreContainer), 1, "preemptionPolicy Never"},
		{"other priority", high, pod("priorityClassName: high, priority: 5, " + oneCoreContainer), 1, "high has 1000"},
		{"same priority", high, pod("priorityClassName: high, priority: 1000, " + oneCoreContainer), 0, "room for 4"},
		{"classes not read", "", pod("priority: 5, " + oneCoreContainer), 3, "those of its PriorityClass"},

		{"count spent", quota("count/deployments.apps", "2", "2"), web, 3, "count/deployments.apps: 2 of 2 used"},
		{"count left", quota("count/deployments.apps", "2", "1"), web, 0, "Yes"},
		{"owned count", quota("count/replicasets.apps", "2", "2"), web, 3, "count/replicasets.apps"},
		{"counts add up", quota("secrets", "2", "1"), web + doc("v1", "Secret", "a", "") + doc("v1", "Secret", "b", ""),
			3, "the manifest has 2"},
		{"node ports", quota("services.nodeports", "1", "0"), web + balancer, 3, "the manifest has 2"},
		{"storage", quota("ssd.storageclass.storage.k8s.io/requests.storage", "1Gi", "0"), web + claim, 3, "has 2Gi"},

		{"pod level on 1.33", at("v1.33.1"), podLimit, 3, "before 1.34 drops"},
		{"pod level on 1.34", at("v1.34.1") + defaults, podLimit, 0, "room for 2,"},
		{"pod level on 1.37", at("v1.37.1") + defaults, podLimit, 0, "room for 40,"},
		{"pod limit on 1.34", at("v1.34.1") + quota("limits.cpu", "2", "0"), podRequest, 0, "room for 4,"},
		{"pod limit on 1.37", at("v1.37.1") + quota("limits.cpu", "2", "0"), podRequest, 0, "room for 2,"},

		{"Windows address", gateNode("w", "v1.34.1", onEKS, "", address+": 2"), windows, 0, "room for 2,"},
		{"no Windows address", gateNode("w", "v1.34.1", onEKS, "", ""), windows, 3, "which no node offers"},
	})
}

func TestGateKnowsWhatNodesOffer(t *testing.T) {
	node := func(name, labels, taints string) string { return gateNode(name, "v1.34.1", labels, taints, "") }
	gpu := func(labels string) string {
		return gateNode("g", "v1.34.1", labels, "{key: a.io/gpu, effect: NoSchedule}", "a.io/gpu: 1")
	}
	const port = "containers: [{name: c, ports: [{containerPort: 80, hostPort: 80}]}]"
	karpenter := node("a", "karpenter.sh/nodepool: general, kubernetes.io/arch: amd64", "")
	holder := func(owner string) string {
		return doc("v1", "Pod", "p, ownerReferences: [{kind: "+owner+", name: o, controller: true}]",
			"spec: {nodeName: a, "+port+"}")
	}
	daemonSet := func(spec string) string { return doc("apps/v1", "DaemonSet", "d", "spec: {"+templateOf(spec)+"}") }
	sandbox := node("a", "", "") + node("b", "sandbox: x", "{key: sandbox, effect: NoSchedule}") +
		doc("node.k8s.io/v1", "RuntimeClass", "s",
			"scheduling: {nodeSelector: {sandbox: x}, tolerations: [{key: sandbox, operator: Exists}]}")
	virtual := node("a", "", "") + node("v", "type: virtual-kubelet", "")
	claimed := doc("v1", "Pod", "p", "spec: {nodeName: a, containers: [{name: c, resources: {requests: {a.io/gpu: 1}}}]},"+
		" status: {extendedResourceClaimStatus: {requestMappings: [{containerName: c, resourceName: a.io/gpu}]}}")
	checkGate(t, []gateCase{
		{"device taint on GKE", gpu("cloud.google.com/gke-nodepool: g"), "--resource a.io/gpu=1", 0, "room for 1,"},
		{"device taint elsewhere", gpu(""), "--resource a.io/gpu=1", 3, "ExtendedResourceToleration"},
		{"too few devices anyway", gpu(""), "--resource a.io/gpu=2", 1, "No:"},
		{"device from a claim", claimed, "--resource a.io/gpu=1", 3, "a DeviceClass may supply"},
		{"no such device", "", "--resource a.io/gpu=1", 1, "has no a.io/gpu"},

		{"larger machine", karpenter, "--cpu 6", 3, "adds nodes to general"},
		{"no such machine", karpenter, "--cpu 5000", 1, "No:"},
		{"other architecture", karpenter, deploymentOf("", "nodeSelector: {kubernetes.io/arch: arm64}, "+port), 3, "adds"},
		{"other label", karpenter, deploymentOf("", "nodeSelector: {team: a}, "+port), 1, "No:"},
		{"port of a DaemonSet", karpenter + holder("DaemonSet"), deploymentOf("", port), 1, "No:"},
		{"port of another pod", karpenter + holder("ReplicaSet"), deploymentOf("", port), 3, "adds nodes"},
		{"port of a new DaemonSet", karpenter, daemonSet(port) + deploymentOf("", port), 1, "No:"},
		{"DaemonSet with a RuntimeClass", sandbox, daemonSet("runtimeClassName: s, " + port), 1, "0 of 1 pod"},

		{"real room is enough", virtual, "--cpu 1 --replicas 4", 0, "room for 4,"},
		{"virtual room", virtual, "--cpu 1 --replicas 5", 3, "stated size means nothing"},
		{"Fargate", node("f", "eks.amazonaws.com/compute-type: fargate", ""), "--cpu 1", 1, "takes no other pod"},
	})
}

func TestSkippedObjectsAreInTheJSON(t *testing.T) {
	manifest := doc("monitoring.coreos.com/v1", "Alertmanager", "main", "spec: {replicas: 3}")
	got := runProgram(t, manifest, "fit --demo -f - -o json")
	var answer struct{ Skipped []map[string]string }
	err := json.Unmarshal([]byte(got.stdout), &answer)
	if err != nil || got.code != 3 || fmt.Sprint(answer.Skipped) != "[map[kind:Alertmanager name:main namespace:default]]" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestGateLimits(t *testing.T) {
	resources := func(count int, format string) (text string) {
		for i := range count {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	pod := `{"kind": "Pod", "metadata": {"generateName": "p"}, "spec": {"containers": [{}]}}`
	checkGate(t, []gateCase{
		{"32 flags", "", resources(32, " --resource a.io/r%d=1"), 1, "No:"},
		{"33 flags", "", resources(33, " --resource a.io/r%d=1"), 2, "limit of 32"},
		{"33 resources", "", deploymentOf("", "containers: [{resources: {limits: {"+resources(33, "a.io/r%d: 1, ")+"}}}]"),
			2, "limit of 32"},
		{"workloads", "", "-f " + tempFile(t, "pods.json", strings.Repeat(pod, 20_001)), 2, "limit of 20000 workloads"},
		{"explained", "", resources(21, doc("v1", "Pod", "p%d", "spec: {nodeName: b, containers: [{}]}")), 1,
			"the first 20 of the 21 workloads"},
	})
}
