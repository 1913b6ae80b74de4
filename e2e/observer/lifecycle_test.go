//go:build e2e

package observer_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

func TestRestartsAndLeaders(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	c.addNode(t, "node-1", nil)
	plugin, socket := startPlugin(t, "prometheus", "--prometheus.url="+startPrometheus(t, "").URL)
	_, counterSocket := startCounter(t, "counter")
	sockets := []string{socket, counterSocket}
	first := c.startObserver(t, sockets, "--leader-elect.lease-duration=9s")
	c.create(t, manifest{name: "steady", source: "prometheus", metrics: promQL("vector(1)")})
	c.create(t, manifest{name: "counted", source: "counter"})
	history := c.awaitRecords(t, "steady", 2)
	expectGrowth := func(t *testing.T) {
		t.Helper()
		later := c.awaitRecords(t, "steady", len(c.get(t, "steady").values("m"))+1)
		expectKept(t, history, later)
		history = later
	}

	t.Run("a plugin is killed and restarted", func(t *testing.T) {
		plugin.Kill()
		expectKept(t, history, c.awaitReason(t, "steady", "PluginUnavailable"))
		first.awaitSamples(t, "[0]", "capacity_observer_plugin_up", "endpoint", socket)
		first.awaitSamples(t, "[]", "capacity_observer_value", "indicant", "steady")
		c.awaitRecords(t, "counted", len(c.get(t, "counted").values("m"))+1)
		plugin.Restart()
		expectGrowth(t)
		first.awaitSamples(t, "[1]", "capacity_observer_plugin_up", "endpoint", socket)
	})

	t.Run("the observer restarts while a plugin is down", func(t *testing.T) {
		expect(t, "the observer's exit code", first.Terminate(), "0")
		expect(t, "the lease's holder", c.Kubectl(t, "get", "lease", "-n", namespace, "capacity-observer", "-o=jsonpath={.spec.holderIdentity}"), "")
		expect(t, "the plugin's exit code", plugin.Terminate(), "0")
		c.create(t, manifest{name: "early", source: "prometheus", metrics: promQL("vector(1)")})
		first.Restart()
		expectMention(t, c.awaitReason(t, "early", "NoPlugin").Status.Conditions[0].Message, socket)
		expectKept(t, history, c.awaitReason(t, "steady", "NoPlugin"))
		plugin.Restart()
		expectGrowth(t)
		c.awaitRecords(t, "early", 1)
	})

	t.Run("only the leader works, and a standby takes over", func(t *testing.T) {
		second := c.startObserver(t, sockets, "--leader-elect.lease-duration=9s")
		expectGrowth(t)
		first.awaitSamples(t, "[1]", "capacity_observer_leader")
		second.awaitSamples(t, "[0]", "capacity_observer_leader")
		second.awaitSamples(t, "[]", "capacity_observer_fetches_total")

		first.Signal(syscall.SIGSTOP)
		second.awaitSamples(t, "[1]", "capacity_observer_leader")
		expectGrowth(t)
		first.Signal(syscall.SIGCONT)
		first.awaitSamples(t, "[0]", "capacity_observer_leader")
		first.awaitSamples(t, "[]", "capacity_observer_value")

		expect(t, "the exit code", second.Terminate(), "0")
		first.awaitSamples(t, "[1]", "capacity_observer_leader")
		expectGrowth(t)
		var lastCount int
		var lastTime int64
		for _, record := range c.get(t, "counted").entry("m").Records {
			// Two leaders would both take a slot, within moments of each other.
			count, err := strconv.Atoi(record.Value)
			if err != nil || count <= lastCount || record.Timestamp-lastTime < 500 {
				t.Errorf("the record %s follows %d, by %d ms", record.Value, lastCount, record.Timestamp-lastTime)
			}
			lastCount, lastTime = count, record.Timestamp
		}
	})

	t.Run("the API server restarts", func(t *testing.T) {
		c.APIServer.Restart()
		c.WaitUntilReady(t)
		c.waitForCRD(t)
		expectGrowth(t)
		c.edit(t, "counted", `{"spec": {"metric": {"historyLimit": 1}}}`)
		expect(t, "records after an edit", len(c.awaitReason(t, "counted", "Fetched").values("m")), "1")
	})
}

func TestTakingOverFromArbiter(t *testing.T) {
	t.Parallel()
	c := &cluster{ControlPlane: testenv.StartControlPlane(t)}
	c.Kubectl(t, "apply", "-f", "testdata/older-crd.yaml")
	c.waitForCRD(t)
	c.addNode(t, "node-1", nil)
	const finalizer = "finalizers: [obi.finalizers.k8s.com.cn]"
	c.Apply(t, manifest{name: "inherited", source: "counter", metadata: "finalizers: [example.com/keep, obi.finalizers.k8s.com.cn]",
		timing: "metricIntervalSeconds: 5, timeRangeSeconds: 99999999999, historyLimit: 1"}.String()+`
status:
  phase: Fetching
  conditions: [{type: FetchDataDone, reason: FetchDataDone}, {type: FetchDataDone, reason: FetchDataDone, lastHeartbeatTime: "2023-10-01T00:00:00Z"}]
  metrics: {m: [{unit: u, targetItem: node-1, records: [{timestamp: 1696118400000, value: "250.000"}]}]}`)
	c.create(t, manifest{name: "stuck", source: "someone-elses", metadata: finalizer})
	c.create(t, manifest{name: "unreadable", source: "counter", metrics: "m: {unit: [not, text]}"})
	c.Kubectl(t, "delete", "obi", "stuck", "--wait=false")
	inherited := c.get(t, "inherited")

	c.install(t)
	_, socket := startCounter(t, "counter")
	observer := c.startObserver(t, []string{socket})
	o := c.await(t, "inherited", func(o object) bool { return o.reason() == "Fetched" && len(o.Metadata.Finalizers) == 1 })
	expectKept(t, inherited, o)
	expect(t, "finalizers", o.Metadata.Finalizers, "[example.com/keep]")
	c.Kubectl(t, "wait", "--for=delete", "obi/stuck", fmt.Sprint("--timeout=", patience))
	c.awaitReason(t, "unreadable", "InvalidSpec")

	t.Run("a missing permission is named", func(t *testing.T) {
		c.Kubectl(t, "patch", "clusterrole", "capacity-observer", "--type=json", `-p=[{"op": "replace", "path": "/rules/2/resources", "value": ["nodes"]}]`)
		c.create(t, manifest{name: "pod", source: "counter", target: "kind: Pod, name: web"})
		expectMention(t, c.awaitReason(t, "pod", "LookupFailed").Status.Conditions[0].Message, "pods is forbidden")
	})

	t.Run("the older CRD's return is named", func(t *testing.T) {
		c.Kubectl(t, "apply", "-f", "testdata/older-crd.yaml")
		observer.awaitSamples(t, "[0]", "capacity_observer_indicant_ready", "indicant", "inherited", "reason", "WriteFailed")
		testenv.Eventually(t, patience, func() error {
			if !strings.Contains(observer.Output(), "no status subresource") {
				return errors.New("the log does not name the cause")
			}
			return nil
		})
	})
}
