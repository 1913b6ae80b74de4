//go:build e2e

package deploy_test

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

func TestTheChartAndKustomizeMakeTheSameObjects(t *testing.T) {
	t.Parallel()
	entries, err := os.ReadDir(inCheckout("deploy/kustomize/components"))
	testenv.Must(t, err)
	sets := map[string][]string{"base": nil}
	for _, entry := range entries {
		sets[entry.Name()] = []string{entry.Name()}
		sets["every component"] = append(sets["every component"], entry.Name())
	}
	// The base's role cannot follow the flags and the config, so it is ready for these.
	spare := grants(t, template(t, switches["config"]+"collectors: {devices: true}"))
	for title, components := range sets {
		kustomization := `resources: [../../base]
images: [{name: capacity-exporter, newTag: dev}]
configMapGenerator:
  - {name: capacity-exporter, namespace: capacity-exporter, behavior: replace, files: [config.yaml],
     options: {disableNameSuffixHash: true}}
components:
`
		values := fmt.Sprintf("config: %q\n", userConfig)
		for _, component := range components {
			kustomization += "  - ../../components/" + component + "\n"
			values += switches[component]
		}
		want := essentials(t, kustomize(t, overlay(t, kustomization)))
		manifests := template(t, values)
		got := essentials(t, manifests)
		granted := slices.Sorted(slices.Values(slices.Concat(grants(t, manifests), spare)))
		got["ClusterRole/"+name]["rules"] = slices.Compact(granted)
		expect(t, title+": the chart's objects", got, want)
	}
}

// essentials gives the objects by name, less what only the tool adds: kustomize's Namespace, and Helm's marks.
func essentials(t *testing.T, manifests string) map[string]map[string]any {
	objects := map[string]map[string]any{}
	for _, document := range documentsOf(t, manifests) {
		dropHelmsMarks(document.Object)
		switch document.GetKind() {
		case "Namespace":
			continue
		case "Service":
			testenv.Must(t, unstructured.SetNestedField(document.Object, "ClusterIP", "spec", "type"))
		case "ClusterRole":
			text, err := document.MarshalJSON()
			testenv.Must(t, err)
			document.Object["rules"] = grants(t, string(text))
		}
		objects[document.GetKind()+"/"+document.GetName()] = document.Object
	}
	return objects
}

func dropHelmsMarks(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropHelmsMarks(item)
		}
	case map[string]any:
		for key, field := range value {
			fields, _ := field.(map[string]any)
			had := len(fields)
			dropHelmsMarks(field)
			if helmsMark.MatchString(key) || had > 0 && len(fields) == 0 {
				delete(value, key)
			}
		}
	}
}

var helmsMark = regexp.MustCompile(`^(helm\.sh/.*|checksum/config|app\.kubernetes\.io/(instance|version|managed-by))$`)

// grants lists what the exporter's ClusterRole, or else the only one, allows, however its rules are grouped.
func grants(t *testing.T, manifests string) (granted []string) {
	roles := objectsOf[rbacv1.ClusterRole](t, manifests, "ClusterRole")
	exporters := slices.IndexFunc(roles, func(role rbacv1.ClusterRole) bool { return role.Name == name })
	for _, rule := range roles[max(exporters, 0)].Rules {
		for _, resource := range rule.Resources {
			granted = append(granted, fmt.Sprint(rule.APIGroups, resource, rule.ResourceNames, rule.Verbs))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(granted)))
}

func TestEveryContainerRequestsRoomForItsLog(t *testing.T) {
	t.Parallel()
	for _, deployment := range objectsOf[appsv1.Deployment](t, template(t, switches["observer"]), "Deployment") {
		for _, container := range deployment.Spec.Template.Spec.Containers {
			// The kubelet lets a log grow to 10Mi before it rotates it.
			expect(t, "whether "+container.Name+" does", container.Resources.Requests.StorageEphemeral().Value() > 10<<20, true)
		}
	}
}

func TestTheUsualValuesReachTheObjects(t *testing.T) {
	t.Parallel()
	values := read(t, "testdata/usual-values.yaml")
	manifests := template(t, values)
	marks := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`mine-\d+`).FindAllString(text, -1))))
	}
	expect(t, "the values", marks(manifests), marks(values))
	for _, deployment := range objectsOf[appsv1.Deployment](t, manifests, "Deployment") {
		image := deployment.Spec.Template.Spec.Containers[0].Image
		expect(t, "the image", image, "mine-1.example.com/mine-3/exporter:20261225")
	}
}

func TestTheDocumentedValues(t *testing.T) {
	t.Parallel()
	manifests := template(t, documented(t, "serviceMonitor:"))
	for _, kind := range []string{"ServiceMonitor", "PrometheusRule"} {
		release := objectsOf[metav1.PartialObjectMetadata](t, manifests, kind)[0].Labels["release"]
		expect(t, "the release of the "+kind, release, "kube-prometheus-stack")
	}
}

func TestValuesBecomeFlags(t *testing.T) {
	t.Parallel()
	pod := objectsOf[appsv1.Deployment](t, template(t, everyFlag), "Deployment")[0].Spec.Template.Spec
	expect(t, "the arguments", pod.Containers[0].Args, []string{
		"serve", "--config.file=/etc/capacity-exporter/config.yaml", "--pool.label=example.com/pool",
		"--group.label=kubernetes.io/hostname", "--group.label=topology.kubernetes.io/zone", "--team.label=team",
		"--no-collector.node", "--no-collector.namespace", "--collector.devices",
		"--web.enable-fit", "--web.enable-pod-names", "--cluster.name=shop: EU #1",
	})
}

func TestOnlyTheExporterIsScrapedOverTLS(t *testing.T) {
	t.Parallel()
	type monitor struct {
		Spec struct {
			Endpoints []struct {
				Scheme      string `json:"scheme"`
				Relabelings []struct {
					Action string `json:"action"`
					Regex  string `json:"regex"`
				} `json:"relabelings"`
			} `json:"endpoints"`
		} `json:"spec"`
	}
	manifests := template(t, switches["observer"]+"serviceMonitor: {enabled: true, scheme: https}")
	schemes := map[string]string{}
	for _, endpoint := range objectsOf[monitor](t, manifests, "ServiceMonitor")[0].Spec.Endpoints {
		first := endpoint.Relabelings[0]
		schemes[first.Action+" "+first.Regex] = endpoint.Scheme
	}
	expect(t, "the schemes", schemes, map[string]string{"keep capacity-exporter": "https", "keep capacity-observer": ""})
}

// A key with nothing after it is null, which makes Helm drop the default.
func TestAnEmptyValueMayBeLeftBlank(t *testing.T) {
	t.Parallel()
	var values map[string]any
	testenv.Must(t, yaml.Unmarshal([]byte(read(t, inCheckout("deploy/helm/capacity-exporter/values.yaml"))), &values))
	turnOn := "--values=" + testenv.WriteFile(t, "on.yaml", switches["observer"]+switches["prometheus-operator"])
	blankTheEmpty(values)
	blanked, err := yaml.Marshal(values)
	testenv.Must(t, err)
	expect(t, "the objects", template(t, string(blanked), turnOn), template(t, "", turnOn))
}

func blankTheEmpty(values map[string]any) {
	for key, value := range values {
		if slices.Contains([]string{"", "[]", "map[]"}, fmt.Sprint(value)) {
			values[key] = nil
		} else if fields, isMap := value.(map[string]any); isMap {
			blankTheEmpty(fields)
		}
	}
}

func TestAConfigThatAConfigMapWouldSpoilIsRefused(t *testing.T) {
	t.Parallel()
	inUTF16 := testenv.WriteFile(t, "config.yaml", "\xff\xfe{\x00}\x00")
	result := helm{namespace: name}.try(t, append(chartWith(t, "", "template", name), "--set-file=config="+inUTF16)...)
	if result.ExitCode == 0 || !strings.Contains(result.Stderr, "in UTF-8") {
		t.Errorf("exit code %d and %q", result.ExitCode, result.Stderr)
	}
}

func TestNames(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("a", 53)
	for _, test := range []struct{ release, values, exporter, observer string }{
		{"mine", "fullnameOverride: sizes", "sizes", "sizes-observer"},
		{"mine", "nameOverride: sizes", "mine-sizes", "mine-sizes-observer"},
		{long, "", long + "-capacity", long + "-observer"},
	} {
		values := switches["observer"] + "namespaceOverride: other\n" + test.values
		manifests := helm{namespace: name}.run(t, chartWith(t, values, "template", test.release)...)
		var got []string
		for _, service := range objectsOf[corev1.Service](t, manifests, "Service") {
			got = append(got, service.Namespace+"/"+service.Name)
		}
		expect(t, "the Services", slices.Sorted(slices.Values(got)), []string{"other/" + test.exporter, "other/" + test.observer})
	}
}

func TestConfigKeepsItsValues(t *testing.T) {
	t.Parallel()
	const config = "{idle: {inactiveFor: 0}, nodePools: [{name: '{{ x }}', autoscaled: false}], size: 4000000000}"
	got := objectsOf[corev1.ConfigMap](t, template(t, "config: "+config), "ConfigMap")[0].Data["config.yaml"]
	expect(t, "the file", got,
		"idle:\n  inactiveFor: 0\nnodePools:\n- autoscaled: false\n  name: '{{ x }}'\nsize: 4000000000\nversion: 1\n")
}

func TestTheRoleFollowsFlagsAndConfigHoweverTheyAreGiven(t *testing.T) {
	t.Parallel()
	for title, test := range map[string]struct{ values, like string }{
		"a flag":           {"extraArgs: [--web.enable-fit]", "config"},
		"a flag in two":    {"extraArgs: [--kubelet.configz, direct]", "kubelet-configz"},
		"text":             {fmt.Sprintf("config: %q", userConfig), "config"},
		"text off Windows": {fmt.Sprintf("config: %q", "\ufeff"+strings.ReplaceAll(userConfig, "\n", "\r\n")), "config"},
		"resource pools":   {"config: {resourcePools: [{name: a}]}", "config"},
		"the proxy":        {"extraArgs: [--kubelet.configz=proxy]", "nothing"},
	} {
		expect(t, "the role for "+title, grants(t, template(t, test.values)), grants(t, template(t, switches[test.like])))
	}
}

type alertingRule struct {
	Alert  string            `json:"alert"`
	Record string            `json:"record"`
	Expr   string            `json:"expr"`
	For    string            `json:"for"`
	Labels map[string]string `json:"labels"`
}

type prometheusRule struct {
	Spec struct {
		Groups []struct {
			Rules []alertingRule `json:"rules"`
		} `json:"groups"`
	} `json:"spec"`
}

// rulesByName renders the rules, and has promtool check them. NAMEInfo stands under NAME.
func rulesByName(t *testing.T, flags ...string) map[string][]alertingRule {
	manifests := template(t, "prometheusRule: {enabled: true}", append(flags, "--show-only=templates/prometheusrule.yaml")...)
	spec, err := yaml.Marshal(documentsOf(t, manifests)[0].Object["spec"])
	testenv.Must(t, err)
	testenv.Run(t, "", testenv.Tool(t, "promtool"), "check", "rules", testenv.WriteFile(t, "rules.yaml", string(spec))).OK(t)
	rules := map[string][]alertingRule{}
	for _, group := range objectsOf[prometheusRule](t, manifests, "PrometheusRule")[0].Spec.Groups {
		for _, rule := range group.Rules {
			name := strings.TrimSuffix(rule.Alert, "Info") + rule.Record
			rules[name] = append(rules[name], rule)
		}
	}
	return rules
}

func TestAnAlertCanBeChanged(t *testing.T) {
	t.Parallel()
	const full, idle = "CapacityPoolRequestsNearlyFull", "CapacityIdleWorkloadsOverdue"
	want := rulesByName(t)
	delete(want, "CapacityNodeMemoryLimitsOvercommitted")
	for i := range want[full] {
		want[full][i].Expr, want[full][i].For = strings.Replace(want[full][i].Expr, "> 0.9", "> 0.75", 1), "1h"
	}
	want[full][0].Labels["severity"] = "critical"
	want[idle][0].Expr = strings.Replace(want[idle][0].Expr, "> 0", "> 20", 1)
	want["capacity:alert_links:info"] = []alertingRule{{
		Record: "capacity:alert_links:info", Expr: "vector(1)", Labels: map[string]string{"runbooks": "https://example.com/r"},
	}}
	const set = "--set=prometheusRule.alerts."
	expect(t, "the rules", rulesByName(t,
		set+"CapacityNodeMemoryLimitsOvercommitted.enabled=false", set+idle+".threshold=20",
		set+full+".threshold=0.75", set+full+".severity=critical", set+full+".for=1h",
		"--set=prometheusRule.runbookUrl=https://example.com/r"), want)
}

func TestEveryAlertCanBeTurnedOffAndEveryThresholdMoved(t *testing.T) {
	t.Parallel()
	var off, moved, records, tunable []string
	for title, rules := range rulesByName(t) {
		if rules[0].Record != "" {
			records = append(records, title)
			continue
		}
		off = append(off, "--set=prometheusRule.alerts."+title+".enabled=false")
		if strings.Contains(rules[0].Expr, "# threshold") {
			tunable = append(tunable, title)
			moved = append(moved, "--set=prometheusRule.alerts."+title+".threshold=0.125")
		}
	}
	expect(t, "what is left", slices.Sorted(maps.Keys(rulesByName(t, off...))), slices.Sorted(slices.Values(records)))
	changed := rulesByName(t, moved...)
	for _, title := range tunable {
		for _, rule := range changed[title] {
			expect(t, "the new thresholds in "+title, strings.Count(rule.Expr, " 0.125 #"), 1)
		}
	}
}

func TestBadValuesAreRefused(t *testing.T) {
	t.Parallel()
	alert := func(change string) string { return "prometheusRule: {enabled: true, alerts: {" + change + "}}" }
	for values, want := range map[string]string{
		"servicemonitor: {enabled: true}":                         "servicemonitor",
		"replicaCount: two":                                       "replicaCount",
		"prometheusRule: {runbookUrl: example.com/runbooks}":      "runbookUrl",
		"groupLabels: ['zone,region']":                            "groupLabels",
		"teamLabel: team=shop":                                    "teamLabel",
		"serviceAccount: {create: false}":                         "serviceAccount.name is needed",
		"config: 'a: ['":                                          "config is not a YAML mapping",
		"config: {idle: {owner: {apiVersion: v1}}}":               "config.idle.owner needs a resource",
		alert("CapacityPoolFull: {enabled: false}"):               "CapacityPoolFull: there is no such alert",
		alert("CapacityExporterDown: {threshold: 1}"):             "has no threshold",
		alert("CapacityQuotaNearlySpent: {threshold: 85}"):        "give a share below 1, as the default 0.9 is",
		alert("CapacityQuotaNearlySpent: {threshold: 85%}"):       "threshold",
		alert("CapacityQuotaNearlySpent: {disabled: true}"):       "disabled",
		alert("CapacityQuotaNearlySpent: {for: fifteen minutes}"): "for",
	} {
		result := helm{namespace: name}.try(t, chartWith(t, values, "template", name)...)
		if result.ExitCode == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: exit code %d and %q, want an error with %q", values, result.ExitCode, result.Stderr, want)
		}
	}
}
