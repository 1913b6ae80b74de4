package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// release is a Deployment in the namespace shop. Its pods have one container, and these YAML fields.
type release struct {
	name, cpu, fields, podMeta, podSpec string
}

func (r release) spec() string {
	return fmt.Sprintf("spec: {%s template: {metadata: {%s}, spec: {%s containers: "+
		"[{name: app, resources: {requests: {cpu: %s}}}]}}}", r.fields, r.podMeta, r.podSpec, r.cpu)
}

func (r release) String() string {
	return doc("apps/v1", "Deployment", r.name+", namespace: shop", r.spec())
}

// running is the Deployment with a pod on each of these nodes. A sidecar is a name and a cpu request.
func (r release) running(nodes string, sidecars ...string) []kube.Object {
	all := objects(st.Fill(&appsv1.Deployment{}, "metadata: {namespace: shop, name: "+r.name+"}, "+r.spec()))
	for i, node := range strings.Fields(nodes) {
		pod := fixture.OwnedBy("ReplicaSet", r.name+"-h", st.Pod(r.name, i, node, "cpu="+r.cpu, r.podSpec))
		pod.Labels["pod-template-hash"], pod.Spec.Containers[0].Name = "h", "app"
		for _, sidecar := range sidecars {
			name, cpu, _ := strings.Cut(sidecar, " ")
			pod.Spec.Containers = append(pod.Spec.Containers,
				corev1.Container{Name: name, Resources: corev1.ResourceRequirements{Requests: fixture.Resources("cpu=" + cpu)}})
		}
		all = append(all, pod)
	}
	return all
}

func onNodeOf(cores int, more ...[]kube.Object) []kube.Object {
	return append(slices.Concat(more...), plainNode("a", cores))
}

// plainNode is in no autoscaler's pool.
func plainNode(name string, cores int) *corev1.Node {
	node := st.Node(name, "", "z", cores)
	delete(node.Labels, st.Pool)
	return node
}

func shopWith(metadata string) []kube.Object {
	return objects(st.Fill(&corev1.Namespace{}, "metadata: {name: shop, "+metadata+"}"))
}

func movedTo(namespace string, all []kube.Object) []kube.Object {
	for _, object := range all {
		object.SetNamespace(namespace)
	}
	return all
}

func cpuQuota(hard, used int) []kube.Object {
	return objects(st.Fill(&corev1.ResourceQuota{}, fmt.Sprintf("metadata: {namespace: shop, name: q}, "+
		"status: {hard: {requests.cpu: %d}, used: {requests.cpu: %d}}", hard, used)))
}

func TestAManifestReplacesWhatRuns(t *testing.T) {
	web := release{name: "web", cpu: "1", fields: "replicas: 3,"}
	owned := func(kind, name string, cores int) []kube.Object {
		pod := fixture.OwnedBy(kind, name, st.Pod("web", 0, "a", fmt.Sprint("cpu=", cores), ""))
		pod.Labels["rollouts-pod-template-hash"] = "h"
		return objects(pod)
	}
	other := func(apiVersion, kind, fields string) string {
		return doc(apiVersion, kind, "web, namespace: shop", release{cpu: "3", fields: fields}.spec())
	}
	rollout := func(strategy string) string {
		return other("argoproj.io/v1alpha1", "Rollout", "replicas: 1, strategy: {"+strategy+"},")
	}
	oneDeployment := objects(st.Fill(&corev1.ResourceQuota{}, "metadata: {namespace: shop, name: q}, "+
		"status: {hard: {count/deployments.apps: 1}, used: {count/deployments.apps: 1}}"))
	checkVerdicts(t, map[string]verdictCase{
		"an unchanged release": {cluster: onNodeOf(4, web.running("a a a")), manifest: web.String(), args: "fit", says: "Yes"},
		"with the old flag":    {cluster: onNodeOf(4, web.running("a a a")), manifest: web.String(), args: "fit --upgrade"},
		"as a second copy": {cluster: onNodeOf(4, web.running("a a a")), manifest: web.String(), args: "fit --no-upgrade",
			code: 1, says: "room for 1, with 3 wanted...a second time because of --no-upgrade"},
		"omitted replicas keep the count": {cluster: onNodeOf(6, web.running("a a a")),
			manifest: release{name: "web", cpu: "2500m"}.String(), args: "fit", code: 1, says: "would stick"},
		"the name runs elsewhere": {cluster: onNodeOf(8, movedTo("prod", web.running("a a a"))), manifest: web.String(),
			args: "fit", says: "room for 5, with 3 wanted...one of that name runs in the namespace prod"},
		"its object is counted already": {cluster: onNodeOf(4, web.running("a a a"), oneDeployment),
			manifest: web.String(), args: "fit"},
		"a Job that runs": {cluster: onNodeOf(4, owned("Job", "web", 3)), manifest: other("batch/v1", "Job", ""), args: "fit"},
		"a ReplicaSet":    {cluster: onNodeOf(4, owned("ReplicaSet", "web", 3)), manifest: other("apps/v1", "ReplicaSet", ""), args: "fit"},
		"a canary in place": {cluster: onNodeOf(4, owned("ReplicaSet", "web-h", 3)),
			manifest: rollout("canary: {maxSurge: 0, maxUnavailable: 1}"), args: "fit"},
		"blue and green": {cluster: onNodeOf(4, owned("ReplicaSet", "web-h", 3)), manifest: rollout("blueGreen: {}"),
			args: "fit", code: 1},
		"an unknown controller, with room for both": {cluster: onNodeOf(6, owned("CloneSet", "web", 3)),
			manifest: other("apps.kruise.io/v1alpha1", "CloneSet", "replicas: 1,"), args: "fit"},
		"an unknown controller, with room for one": {cluster: onNodeOf(4, owned("CloneSet", "web", 3)),
			manifest: other("apps.kruise.io/v1alpha1", "CloneSet", "replicas: 1,"), args: "fit", code: 3,
			says: "is taken to keep all its old pods"},
	})
}

func TestAFirmNoIsNotHiddenBehindADoubt(t *testing.T) {
	const surges = "strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}},"
	web := release{name: "web", cpu: "1", fields: "replicas: 2, " + surges}
	changed := web
	changed.podMeta = "labels: {version: new}"
	// Its pod is not Running, so its rollout cannot be followed.
	unsure := func(cpu string) []kube.Object {
		all := movedTo("other", release{name: "api", cpu: cpu}.running("a"))
		all[1].(*corev1.Pod).Status.Phase = corev1.PodPending
		return all
	}
	api := strings.Replace(release{name: "api", cpu: "500m", fields: surges}.String(), "shop", "other", 1)
	smaller := release{name: "web", cpu: "500m", fields: web.fields}
	grown := release{name: "web", cpu: "1", fields: "replicas: 9, " + surges}
	checkVerdicts(t, map[string]verdictCase{
		"with room for both, there is no doubt": {cluster: onNodeOf(8, unsure("1")), manifest: api, args: "fit"},
		"nor for one that grows and is resized": {cluster: onNodeOf(8, web.running("a a")), args: "fit",
			manifest: release{name: "web", cpu: "500m", fields: "replicas: 4,"}.String()},
		"unless the old template's pods may take the room": {cluster: onNodeOf(4, web.running("a a")), args: "fit", code: 3,
			manifest: release{name: "web", cpu: "500m", fields: "replicas: 4, " + surges}.String(), finding: "not_modelled"},
		"the doubt alone": {cluster: onNodeOf(8, unsure("8")), manifest: api, args: "fit", code: 3},
		"no quota for the surge": {cluster: onNodeOf(8, web.running("a a"), cpuQuota(2, 2), unsure("1")),
			manifest: changed.String() + api, args: "fit", code: 1, finding: "quota_exceeded"},
		"no room for the surge": {cluster: onNodeOf(2, web.running("a a"), unsure("100m")),
			manifest: smaller.String() + api, args: "fit", code: 1, finding: "no_room"},
		"the nodes fill before the quota": {cluster: slices.Concat(objects(st.Node("a", "karpenter", "z", 4)), web.running("a a"), cpuQuota(6, 2)),
			manifest: grown.String(), args: "fit", code: 1, finding: "quota_exceeded", says: "ResourceQuota q allows 4"},
	})
}

func TestInjectedContainersAreCounted(t *testing.T) {
	const proxy = "istio-proxy 500m"
	one := release{name: "web", cpu: "1", fields: "replicas: 1,"}
	with := func(replicas int, podMeta string) string {
		return release{name: "web", cpu: "1", fields: fmt.Sprintf("replicas: %d,", replicas), podMeta: podMeta}.String()
	}
	peer := func(name string, sidecars ...string) []kube.Object {
		return release{name: name, cpu: "500m"}.running("a", sidecars...)
	}
	mesh := func() []kube.Object { return shopWith("labels: {istio-injection: enabled}") }
	const vault = "annotations: {vault.hashicorp.com/agent-inject: 'true', "
	autosized := release{name: "web", cpu: "2"}.running("a")
	autosized[1].SetAnnotations(map[string]string{"vpaUpdates": "Pod resources updated by web"})
	cases := map[string]verdictCase{
		"its own pod has one": {cluster: onNodeOf(4, mesh(), one.running("a", proxy)), manifest: with(3, ""), code: 1,
			says: "room for 2 of 3...Lower the cpu request...add istio-proxy, as in the pod shop/web-0"},
		"and there is room":      {cluster: onNodeOf(5, mesh(), one.running("a", proxy)), manifest: with(3, "")},
		"of an unknown injector": {cluster: onNodeOf(4, one.running("a", "logger 500m")), manifest: with(3, ""), code: 1},
		"whose template is not read": {cluster: onNodeOf(4, one.running("a", "logger 500m")[1:]), manifest: with(3, ""),
			code: 3, finding: "injected_containers", says: "The answer is no if a webhook adds logger"},
		"the release opts out": {cluster: onNodeOf(4, mesh(), one.running("a", proxy)),
			manifest: with(1, "labels: {sidecar.istio.io/inject: 'false'}"), says: "cpu -500m"},
		"a quota counts it": {cluster: onNodeOf(8, mesh(), peer("db", proxy), cpuQuota(5, 1)), manifest: with(3, ""),
			code: 1, finding: "quota_exceeded"},
		"the namespace's pods show it": {cluster: onNodeOf(5, mesh(), peer("db", proxy), peer("old")), manifest: with(3, ""),
			code: 1, says: "room for 2,"},
		"they all have an unknown one": {cluster: onNodeOf(5, peer("db", "logger 500m"), peer("api", "logger 500m")),
			manifest: with(3, ""), code: 1, says: "room for 2,"},
		"only some have":      {cluster: onNodeOf(5, peer("db", "logger 500m"), peer("api")), manifest: with(3, "")},
		"Vault is by request": {cluster: onNodeOf(4, peer("db", "vault-agent 500m")), manifest: with(3, "")},
		"another namespace shows it": {cluster: onNodeOf(6, mesh(), movedTo("other", peer("db", proxy))), manifest: with(3, ""),
			says: "as in the pod other/db-0"},
		"but proves no no": {cluster: onNodeOf(5, mesh(), movedTo("other", peer("db", proxy))), manifest: with(3, ""),
			code: 3, finding: "injected_containers"},
		"nothing shows it": {cluster: onNodeOf(8, mesh()), manifest: with(3, ""), code: 3, finding: "injected_containers",
			says: "room for at most 8...its namespace has istio-injection"},
		"accepted":                        {cluster: onNodeOf(8, mesh()), manifest: with(3, ""), args: "--accept injected_containers"},
		"too few even without":            {cluster: onNodeOf(2, mesh()), manifest: with(3, ""), code: 1},
		"the label is newer than the pod": {cluster: onNodeOf(8, mesh(), one.running("a")), manifest: with(3, ""), code: 3},
		"the manifest's namespace asks": {cluster: onNodeOf(8), code: 3, finding: "injected_containers",
			manifest: with(1, "") + doc("v1", "Namespace", "shop, annotations: {linkerd.io/inject: enabled}", "")},
		"an annotation asks": {cluster: onNodeOf(8, shopWith("annotations: {linkerd.io/inject: enabled}")), manifest: with(1, ""), code: 3},
		"Dapr":               {cluster: onNodeOf(8), manifest: with(1, "annotations: {dapr.io/enabled: 'true'}"), code: 3},
		"an unknown key":     {cluster: onNodeOf(8), manifest: with(1, "labels: {example.com/inject-agent: 'true'}"), code: 3},
		"a readiness gate":   {cluster: onNodeOf(8, shopWith("labels: {elbv2.k8s.aws/pod-readiness-gate-inject: enabled}")), manifest: with(1, "")},
		"ambient":            {cluster: onNodeOf(8, shopWith("labels: {istio.io/dataplane-mode: ambient}")), manifest: with(1, "")},
		"annotations give the size": {cluster: onNodeOf(4), code: 1, says: "room for 2,", manifest: with(3,
			vault+"vault.hashicorp.com/agent-requests-cpu: '1', vault.hashicorp.com/agent-requests-mem: 64Mi}")},
		"or change it": {cluster: onNodeOf(7, mesh(), peer("db", proxy)), code: 1, says: "room for 2,",
			manifest: with(3, "annotations: {sidecar.istio.io/proxyCPU: '2'}")},
		"the pod's own limit leaves it no room": {cluster: onNodeOf(8, mesh(), peer("db", proxy)), code: 3, says: "would refuse",
			manifest: release{name: "web", cpu: "1", podSpec: "resources: {requests: {cpu: 1}},"}.String()},
		"a VerticalPodAutoscaler": {cluster: onNodeOf(3, autosized), manifest: with(1, ""), code: 1, says: "VerticalPodAutoscaler"},
	}
	for name, c := range cases {
		c.args = "fit " + c.args
		cases[name] = c
	}
	checkVerdicts(t, cases)
	checkSnapshotsAgree(t, cases)
}

// checkSnapshotsAgree asks again of each cluster's snapshot.
func checkSnapshotsAgree(t *testing.T, cases map[string]verdictCase) {
	t.Helper()
	for name, c := range cases {
		snapshot := runProgram(t, wholeDumpOf(t, c.cluster...), "snapshot --from-file -").ok(t)
		if got := runProgram(t, snapshot, c.args+" --from-file - -f "+tempFile(t, "m.yaml", c.manifest)); got.code != c.code {
			t.Errorf("%s: its snapshot gives exit %d, want %d:\n%s%s", name, got.code, c.code, got.stdout, got.stderr)
		}
	}
}

func TestNamespacesAndPlatformsChangePods(t *testing.T) {
	const aks, openShift, gke = "kubernetes.azure.com/cluster", "node.openshift.io/os_id", "cloud.google.com/gke-nodepool"
	cluster := func(platform string, more ...[]kube.Object) []kube.Object {
		small, big := st.Node("small", "team", "z", 2), st.Node("big", "big", "z", 8)
		for _, node := range []*corev1.Node{small, big} {
			node.Labels = fixture.Pairs(platform + "=x agentpool=" + node.Name)
		}
		return append(slices.Concat(more...), small, big)
	}
	annotated := func(key, value string) []kube.Object {
		return shopWith(fmt.Sprintf("annotations: {%q: %q}", key, value))
	}
	selects := func() []kube.Object { return annotated(kube.NodeSelectorAnnotation, "agentpool=small") }
	web := func(cpu, podSpec string) string { return release{name: "web", cpu: cpu, podSpec: podSpec}.String() }
	daemon := doc("apps/v1", "DaemonSet", "d, namespace: shop", release{cpu: "1"}.spec())
	critical := web("1", "priorityClassName: system-cluster-critical,")
	covering := objects(st.Fill(&corev1.ResourceQuota{}, "metadata: {namespace: shop, name: q}, spec: {hard: {pods: 9}, "+
		"scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [system-cluster-critical]}]}}"))
	tainted := plainNode("t", 16)
	st.Fill(&tainted.Spec, "taints: [{key: team, effect: NoSchedule}]")
	tolerates := func() []kube.Object {
		return append(annotated(kube.DefaultTolerationsAnnotation, `[{"key": "team", "operator": "Exists"}]`), tainted)
	}
	cases := map[string]verdictCase{
		"AKS adds the selector":   {cluster: cluster(aks, selects()), manifest: web("3", ""), code: 1, says: "adds the node selector agentpool=small"},
		"OpenShift's":             {cluster: cluster("own", annotated(kube.OpenShiftNodeSelectorAnnotation, "agentpool=small")), manifest: web("3", ""), code: 1},
		"elsewhere it may be off": {cluster: cluster("own", selects()), manifest: web("3", ""), code: 3, finding: "not_modelled"},
		"and may not matter":      {cluster: cluster("own", selects()), manifest: web("2", "")},
		"a conflict":              {cluster: cluster(aks, selects()), manifest: web("1", "nodeSelector: {agentpool: big},"), code: 1, finding: "not_admitted"},
		"a daemon waits on AKS":   {cluster: cluster(aks, selects()), manifest: daemon, code: 1, says: "1 of 2 pods"},
		"but not on OpenShift":    {cluster: cluster(openShift, selects()), manifest: daemon, says: "1 of 1 pod"},
		"default tolerations":     {cluster: cluster(aks, tolerates()), manifest: web("12", "")},
		"which may be off":        {cluster: cluster("own", tolerates()), manifest: web("12", ""), code: 3},
		"a toleration that is not allowed": {cluster: cluster(aks, annotated(kube.AllowedTolerationsAnnotation, `[{"key": "a"}]`)),
			manifest: web("1", "tolerations: [{key: b}],"), code: 1, finding: "not_admitted"},
		"a namespace that is ending": {cluster: cluster("own", shopWith("deletionTimestamp: '2020-01-01T00:00:00Z'")),
			manifest: web("1", ""), code: 1, says: "being deleted"},
		"a critical pod on GKE": {cluster: cluster(gke), manifest: critical, code: 1, finding: "not_admitted", says: "GKE allows"},
		"under another quota":   {cluster: cluster(gke, cpuQuota(9, 0)), manifest: critical, code: 1},
		"under its own":         {cluster: cluster(gke, covering), manifest: critical},
		"on AKS":                {cluster: cluster(aks), manifest: critical},
	}
	for name, c := range cases {
		c.args = "fit"
		cases[name] = c
	}
	checkVerdicts(t, cases)
	checkSnapshotsAgree(t, cases)

	for name, c := range map[string]struct {
		cluster []kube.Object
		code    int
	}{
		"where no annotation is read":   {cluster("own", shopWith("")), 0},
		"on AKS":                        {cluster(aks, shopWith("")), 3},
		"where a pod shows no selector": {cluster(aks, shopWith(""), release{name: "db", cpu: "1"}.running("big")), 0},
	} {
		header := &kube.SnapshotHeader{Fields: []kube.Fields{kube.SpreadFields, kube.VolumeFields, kube.MoveFields}}
		header.Name = "snapshot"
		older := wholeDumpOf(t, append(objects(header), c.cluster...)...)
		if got := runProgram(t, older, "fit --from-file - -n shop --cpu 1"); got.code != c.code {
			t.Errorf("an older snapshot %s: exit %d, want %d:\n%s%s", name, got.code, c.code, got.stdout, got.stderr)
		}
	}
}

func TestRolloutsThatPreemptOrShareADisk(t *testing.T) {
	agent := fixture.OwnedBy("DaemonSet", "agent", st.Pod("agent", 0, "a", "cpu=200m", "priority: 2000001000"))
	larger := doc("apps/v1", "DaemonSet", "agent, namespace: shop",
		release{cpu: "1", podSpec: "priorityClassName: system-node-critical,"}.spec())
	const mounts = "volumes: [{name: data, persistentVolumeClaim: {claimName: data-web-0}}],"
	withDisk := func(cores int, fields string) verdictCase {
		all := release{name: "web", cpu: "2500m"}.running("a")
		all = append(all, st.Volume(all[1].(*corev1.Pod), st.Zone, "z", corev1.ReadWriteOnce)...)
		return verdictCase{
			cluster: append(onNodeOf(cores, all), plainNode("b", 4)), args: "fit",
			manifest: release{name: "web", cpu: "2500m", fields: fields, podSpec: mounts}.String(),
		}
	}
	giving := func(c verdictCase, code int, says string) verdictCase {
		c.code, c.says = code, says
		return c
	}
	checkVerdicts(t, map[string]verdictCase{
		"a critical DaemonSet grows": {cluster: onNodeOf(4, objects(agent, st.Pod("web", 0, "a", "cpu=3700m", ""))),
			manifest: larger, args: "fit", code: 3, finding: "preempts", says: "can finish only by pushing out...shop/web-0"},
		"no room beside the disk":    giving(withDisk(4, ""), 1, "would stick...Use the strategy Recreate."),
		"room there, and elsewhere":  giving(withDisk(8, ""), 3, "keeps the disk...Use the strategy Recreate."),
		"Recreate":                   withDisk(4, "strategy: {type: Recreate},"),
		"the old pod may go at once": withDisk(4, "strategy: {rollingUpdate: {maxUnavailable: 1}},"),
	})
}

func TestPendingPodsCompeteWithNewOnes(t *testing.T) {
	waiting := func(cpu string, priority int) []kube.Object {
		pod := st.Pod("batch", 0, "", "cpu="+cpu, fmt.Sprint("priority: ", priority))
		pod.Status = corev1.PodStatus{Phase: corev1.PodPending}
		return objects(pod)
	}
	old := func() []kube.Object { return release{name: "web", cpu: "3"}.running("a") }
	recreated := release{name: "web", cpu: "2", fields: "strategy: {type: Recreate},"}.String()
	const competes = "pending_pods_compete"
	checkVerdicts(t, map[string]verdictCase{
		"for free room":         {cluster: onNodeOf(4, waiting("3", 0)), args: "fit --cpu 2", code: 3, finding: competes, says: "shop/batch-0"},
		"with room for both":    {cluster: onNodeOf(4, waiting("2", 0)), args: "fit --cpu 2"},
		"one that fits nowhere": {cluster: onNodeOf(4, waiting("5", 0)), args: "fit --cpu 2"},
		"of a lower priority":   {cluster: onNodeOf(4, waiting("3", -1)), args: "fit --cpu 2"},
		"not with itself":       {cluster: onNodeOf(4, waiting("3", 0)), args: "fit --pod shop/batch-0"},
		"for an old pod's room": {cluster: onNodeOf(4, old(), waiting("3", 0)), manifest: recreated, args: "fit", code: 3, finding: competes},
		"which holds both":      {cluster: onNodeOf(4, old(), waiting("2", 0)), manifest: recreated, args: "fit"},
	})
}
