package app_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/source/apiserver/apiservertest"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

// watched is a cluster that follows an in-process server on the test's clock, under a configuration file.
type watched struct {
	*app.Cluster
	t          *testing.T
	configFile string
	signals    chan os.Signal
	log        *logBuffer
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(
	t *testing.T,
	options app.Options,
	configuration string,
	how func(app.Options) (*app.Cluster, error),
) *watched {
	w := &watched{
		t:          t,
		configFile: filepath.Join(t.TempDir(), "config.yaml"),
		signals:    make(chan os.Signal),
		log:        &logBuffer{},
	}
	w.write(configuration)
	var err error
	options.Config, err = app.LoadConfig(w.configFile)
	must(t, err)
	options.Purposes, options.Reloadable, options.Log = kube.ForUsage, true, slog.New(slog.NewTextHandler(w.log, nil))
	w.Cluster, err = how(options)
	must(t, err)
	go w.WatchConfig(t.Context(), w.signals, 0)
	synctest.Wait()
	return w
}

func watch(t *testing.T, server *apiservertest.Server, options app.Options, configuration string) *watched {
	return open(t, options, configuration, func(options app.Options) (*app.Cluster, error) {
		return app.Watch(t.Context(), server.Config(t), options)
	})
}

func (w *watched) write(configuration string) {
	must(w.t, os.WriteFile(w.configFile, []byte("version: 1\n"+configuration), 0o600))
}

func (w *watched) reload(configuration string) {
	w.write(configuration)
	w.signals <- syscall.SIGHUP
	synctest.Wait()
}

// want checks that the scrape has each of these lines or, after a "!", no line with that text.
func (w *watched) want(when string, lines ...string) {
	w.t.Helper()
	synctest.Wait()
	var scrape strings.Builder
	must(w.t, collector.New(w.Snapshot, collector.Options{}).WriteText(&scrape))
	for _, line := range lines {
		text, absent := strings.CutPrefix(line, "!")
		if !absent {
			text = "\ncapacity_" + text + "\n"
		}
		if strings.Contains(scrape.String(), text) == absent {
			w.t.Errorf("%s: want %s", when, line)
		}
	}
}

func node(name string) *corev1.Node {
	return fixture.Node(name, "agentpool=p "+corev1.LabelHostname+"="+name, "cpu=4 memory=8Gi pods=9", "")
}

// loner is a notebook that keeps every other pod off its node.
func loner(node string) *corev1.Pod {
	pod, all := fixture.Pod("lab/loner", node, "cpu=1", ""), &metav1.LabelSelector{}
	pod.Labels = fixture.Pairs("notebook=loner")
	pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
			{TopologyKey: corev1.LabelHostname, LabelSelector: all, NamespaceSelector: all},
		},
	}}
	return pod
}

func quiet(at time.Time) *metricsv1beta1.PodMetrics {
	reading := fixture.PodMetrics("lab/loner", "cpu=1m memory=1Mi", at)
	reading.Window.Duration = 30 * time.Second
	return reading
}

const (
	oneClass  = "classes: [{name: a, cpu: 1, memory: 1Gi}]\n"
	idleRules = "idle: {selector: notebook}\n"
	classFits = `class_fits{class="a",resource_pool="default"} `
	idleFor   = `workload_idle_seconds{namespace="lab",resource_pool="default",workload="loner"} `
)

func TestAReloadOfADumpFromAPipeAppliesToTheObjectsHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dump bytes.Buffer
		for _, object := range []kube.Object{node("a"), node("b"), loner("a"), quiet(time.Now())} {
			must(t, json.NewEncoder(&dump).Encode(object))
		}
		w := open(t, app.Options{}, "", func(options app.Options) (*app.Cluster, error) {
			input := app.Input{Dumps: []app.Dump{{Name: "a pipe", Reader: &dump}}, Warn: func(string) {}}
			return app.Read(t.Context(), input, options)
		})
		w.want("at first", `pool_info{autoscaled="unknown",pool="p"} 1`, "!class_", "!idle_", "!limit_ranges")
		w.reload(oneClass + idleRules + "nodePools: [{name: p, autoscaled: true}]")
		w.want("after the reload", "exporter_config_last_reload_successful 1",
			`pool_info{autoscaled="true",pool="p"} 1`, classFits+"4", idleFor+"30")
		w.reload("")
		w.want("with no rules again", "!class_", "!idle_")
	})
}

func TestPodsAreKeptOnlyForTheFeaturesThatAreOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &apiservertest.Server{}
		server.Put(node("a"), node("b"), loner("a"), fixture.Pod("shop/web", "b", "cpu=1", ""))
		w := watch(t, server, app.Options{}, "")
		wantKept := func(when string, want int) {
			t.Helper()
			if pods := w.View().Pods; len(pods["a"])+len(pods["b"]) != want {
				t.Errorf("%s: %v are kept", when, pods)
			}
		}
		wantKept("with no feature", 0)

		// Until the pods are listed again their anti-affinity is unknown, and a count would be 6.
		server.SetFault(apiservertest.Refuse(http.StatusInternalServerError, kube.Pod))
		w.reload(oneClass)
		w.want("before the list", "!class_fits", `pool_requested{pool="p",resource="cpu",unit="core"} 2`)
		server.SetFault(nil)
		time.Sleep(time.Minute)
		w.want("after the list", classFits+"3", `exporter_source_up{source="limit_ranges"} 1`)
		wantKept("with classes", 1)

		w.reload("")
		w.want("with the classes gone", "!class_", "!limit_ranges")
		wantKept("with the classes gone", 0)
	})
}

func TestIdleTimersOutliveAReloadThatObservesTheSame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &apiservertest.Server{}
		server.Put(node("a"), loner("a"))
		w := watch(t, server, app.Options{}, oneClass)
		pass := func(polls int) {
			for range polls {
				server.Put(quiet(time.Now().Add(app.DefaultUsageInterval)))
				time.Sleep(app.DefaultUsageInterval)
				synctest.Wait()
			}
		}
		w.reload(oneClass + idleRules)
		pass(4)
		w.want("after four polls", idleFor+"120", `exporter_source_up{source="idle_pods"} 1`)
		w.reload(oneClass + "idle: {selector: notebook, hibernateAfter: 1h}")
		pass(1)
		w.want("with a deadline", idleFor+"150")
		w.reload(oneClass + "idle: {selector: notebook, cpuThreshold: 10m}")
		pass(1)
		w.want("with another threshold", idleFor+"30")
	})
}

func TestOwnersAreListedAgainForOtherFields(t *testing.T) {
	const rules = `idle: {selector: notebook, owner: {apiVersion: example.com/v1, kind: Notebook, resource: notebooks,
  nameLabel: notebook, hibernatedSince: {annotation: %s}}}`
	const hibernatedFor = `workload_hibernated_seconds{namespace="lab",resource_pool="",workload="old"} `
	synctest.Test(t, func(t *testing.T) {
		ago := func(d time.Duration) string { return time.Now().Add(-d).Format(time.RFC3339) }
		kind, _ := statetest.Config(t, fmt.Sprintf(rules, "a")).Idle.OwnerKind()
		server := &apiservertest.Server{}
		server.Put(node("a"))
		server.PutCustom(kind, &kube.CustomResource{ObjectMeta: metav1.ObjectMeta{
			Namespace: "lab", Name: "old", Annotations: map[string]string{"a": ago(time.Minute), "b": ago(time.Hour)},
		}})
		w := watch(t, server, app.Options{}, fmt.Sprintf(rules, "a"))
		w.want("by one annotation", hibernatedFor+"60")
		w.reload(fmt.Sprintf(rules, "b"))
		w.want("by the other", hibernatedFor+"3600")

		server.SetFault(apiservertest.Refuse(http.StatusForbidden, kind))
		time.Sleep(2 * app.DefaultMaxStaleness)
		w.want("with the owners lost", "!workload_", `exporter_source_up{source="idle_owners"} 0`)
	})
}

func TestASelectorOfNoNodeLeavesNothingToMeasure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &apiservertest.Server{}
		server.Put(node("a"), fixture.NodeMetrics("a", "cpu=1 memory=1", time.Now()))
		options := app.Options{NodeSelector: labels.SelectorFromSet(labels.Set{"agentpool": "other"})}
		watch(
			t,
			server,
			options,
			"",
		).want("with no node", `exporter_source_up{source="node_metrics"} 1`, "!capacity_node_")
	})
}

func TestAPoolLabelThatNoNodeHasIsPointedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &apiservertest.Server{}
		server.Put(node("a"))
		options := app.Options{PoolLabels: []string{"agentpol", "agentpool"}}
		logged := watch(t, server, options, "").log.String()
		var warned string
		input := app.Input{Credentials: server.Config(t), Warn: func(message string) { warned += message }}
		_, err := app.Read(t.Context(), input, options)
		must(t, err)
		for _, said := range []string{logged, warned} {
			if strings.Count(said, "no node has the label") != 1 || !strings.Contains(said, "the label agentpol ") {
				t.Error(said)
			}
		}
	})
}
