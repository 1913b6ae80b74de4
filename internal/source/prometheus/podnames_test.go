package prometheus

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	utilrand "k8s.io/apimachinery/pkg/util/rand"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
)

// workloadOf reads "KIND/NAME POD...".
func workloadOf(namespace, text string) history.Workload {
	fields := strings.Fields(text)
	kind, name, _ := strings.Cut(fields[0], "/")
	return history.Workload{
		Namespace: namespace, Owner: kube.Owner{Kind: kind, Name: name}, Pods: fields[1:], Containers: 1,
	}
}

// ownerOf does what label_replace does with the matcher, and names the workloads that get the pod's series.
func ownerOf(pod string, workloads ...string) string {
	var parsed []history.Workload
	for _, text := range workloads {
		parsed = append(parsed, workloadOf("a", text))
	}
	targets := targetsOf(parsed, make([]history.History, len(parsed)))
	matcher := newPodMatcher(targets)
	anchored := regexp.MustCompile("^(?:" + matcher.regexp + ")$")
	if !anchored.MatchString(pod) {
		return ""
	}
	var owners []string
	for _, t := range targets {
		for _, pattern := range t.patterns {
			if matcher.label(pattern) == anchored.ReplaceAllString(pod, matcher.replacement) {
				owners = append(owners, t.Kind+"/"+t.Name)
			}
		}
	}
	return strings.Join(owners, " ")
}

func TestAPodIsKnownByItsName(t *testing.T) {
	workloads := []string{
		"Deployment/web", "Deployment/web-api", "StatefulSet/web", "DaemonSet/web", "CronJob/web", "DaemonSet/web-db",
		"StatefulSet/web-1", "Pod/web-7 web-7", "Job/migrate", "Kafka/bus broker-a", "Deployment/a.b",
		"Deployment/twin twin-7d9f8b6c5d-bbbbb", "Rollout/twin twin-5c6b7f9d84-bbbbb", "DeploymentConfig/old",
	}
	for pod, want := range map[string]string{
		"web-7d9f8b6c5d-x7k2p":     "Deployment/web",
		"web-api-7d9f8b6c5d-x7k2p": "Deployment/web-api",
		"web-api-x7k2p":            "",
		"web-https-x7k2p":          "",
		"web-db-x7k2p":             "DaemonSet/web-db",
		"web-x7k2p":                "DaemonSet/web",
		"web-debug":                "",
		"web-12":                   "StatefulSet/web",
		"web-1-0":                  "StatefulSet/web-1",
		"web-7":                    "Pod/web-7",
		"web-29456789-x7k2p":       "CronJob/web",
		"web-30000000-3-x7k2p":     "CronJob/web",
		"migrate-4-x7k2p":          "Job/migrate",
		"old-12-x7k2p":             "DeploymentConfig/old",
		"bus-3":                    "Kafka/bus",
		"broker-a":                 "Kafka/bus",
		"a.b-7d9f8b6c5d-x7k2p":     "Deployment/a.b",
		"a-b-7d9f8b6c5d-x7k2p":     "",
		"twin-5c6b7f9d84-bbbbb":    "Rollout/twin",
		"twin-99999999-x7k2p":      "",
	} {
		if got := ownerOf(pod, workloads...); got != want {
			t.Errorf("%s: got %q, want %q", pod, got, want)
		}
	}
}

func TestNamesOfAnyLengthAreKnownAsKubernetesMakesThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for length := 1; length <= 63; length++ {
		name := strings.Repeat("a", length)
		for kind, prefix := range map[string]string{
			"Deployment": name + "-" + utilrand.SafeEncodeString(fmt.Sprint(random.Uint32())) + "-",
			"CronJob":    fmt.Sprint(name, "-", 29_000_000+random.IntN(2_000_000), "-"),
			"DaemonSet":  name + "-",
		} {
			pod, want := prefix[:min(len(prefix), 58)]+utilrand.String(5), kind+"/"+name
			if got := ownerOf(pod, want, kind+"/b"); got != want {
				t.Errorf("%s: got %q, want %q", pod, got, want)
			}
		}
	}
}
