//go:build e2e

package rightsize

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// Each case has a namespace of its own. In it this cluster has a Deployment web and a StatefulSet db, on node-1.
var originCases = map[string]struct {
	runs []run
	args string
	// want is web's or db's advice, or else a part of the error.
	want string
}{
	"two-clusters":     {[]run{young(`site="a"`), otherWeb(`site="b"`)}, "web", `--prometheus.matcher 'site=\"a\"'`},
	"chosen":           {[]run{young(`site="a"`), otherWeb(`site="b"`)}, "web --prometheus.matcher site=a", "- short_history, - short_history"},
	"chosen-wrongly":   {[]run{young(`site="a"`), otherWeb(`site="b"`)}, "web --prometheus.matcher site=b", "none of this cluster's pods"},
	"by-job":           {[]run{young(`job="a"`), otherWeb(`job="b"`)}, "web", `--prometheus.matcher 'job=\"a\"'`},
	"a-former-cluster": {[]run{young(`site="a"`), {id: otherWeb("").id, from: 3 * day, until: day, cores: 0.02, mib: 20, labels: `site="b"`}}, "web", "more than one cluster"},
	"another-cluster":  {[]run{otherWeb(prod)}, "web", "none of this cluster's pods"},
	"namesake":         {[]run{db(`node="elsewhere"`)}, "db", "none of this cluster's pods"},
	"two-namesakes":    {[]run{db(`site="a",node="node-1"` + cgroup(1, 1)), db(`site="b",node="node-1"` + cgroup(2, 2))}, "db", "more than one cluster"},
	"on-its-node":      {[]run{db(`node="node-1"`)}, "db", lowered},
	"witnessed":        {[]run{db(prod), young(prod)}, "db", lowered},
	"two-replicas":     {[]run{web(`ha="a"` + cgroup(1, 1)), web(`ha="b"` + cgroup(1, 1))}, "web", lowered},
	"two-jobs":         {[]run{web(`job="a"` + cgroup(1, 1)), web(`job="b"`)}, "web", lowered},
	"two-nodes":        {[]run{young(`node="node-1"`), with(`node="gone"`, using(0.1, 100, otherWeb("")))}, "web", lowered},
	// kube-state-metrics says of these two restarts that the exit code was 1, and that it was 137.
	"crashed": {[]run{web(prod + cgroup(1, 1)), young(prod + cgroup(1, 2))}, "web", lowered},
	"killed":  {[]run{web(prod + cgroup(1, 1)), young(prod + cgroup(1, 2))}, "web", "115m over_requested, 1Gi restarted"},
}

const lowered = "115m over_requested, 115Mi over_requested"

func web(labels string) run { return with(labels, steady("NAMESPACE/web")) }

func young(labels string) run {
	r := web(labels)
	r.from = time.Hour
	return r
}

func otherWeb(labels string) run {
	return run{id: podOf("NAMESPACE/web", oldHash, "x7k2p") + "/main", from: 2 * day, cores: 0.02, mib: 20, labels: labels}
}

func db(labels string) run {
	return run{id: "NAMESPACE/db-0/main", from: 2 * day, cores: 0.1, mib: 100, labels: labels}
}

func writeOriginHistory(out io.Writer) {
	b := &backfill{end: time.Now(), out: out}
	for namespace, c := range originCases {
		for _, r := range c.runs {
			r.id, r.every = strings.Replace(r.id, "NAMESPACE", namespace, 1), 2*time.Minute
			b.add(r)
		}
	}
	for namespace, code := range map[string]float64{"crashed": 1, "killed": 137} {
		id := steady(namespace + "/web").id
		b.sample("kube_pod_container_status_last_terminated_reason", id, `reason="Error"`, 1, time.Hour)
		b.sample("kube_pod_container_status_last_terminated_exitcode", id, `job="state"`, code, time.Hour)
	}
}

func originDump(t *testing.T, namespace string) string {
	c := &trapCluster{}
	c.addDeployment(namespace+"/web", plainSpec())
	c.addPod(namespace+"/db-0", "StatefulSet", "db", plainSpec())
	c.objects = append(c.objects, fixture.Node("node-1", "", "cpu=64 memory=64Gi pods=110", ""), c.pods[0], c.pods[1])
	dump, err := json.Marshal(struct {
		Kind  string        `json:"kind"`
		Items []kube.Object `json:"items"`
	}{"List", c.objects})
	testenv.Must(t, err)
	return string(dump)
}

func TestAdviceRestsOnThisClustersHistoryAlone(t *testing.T) {
	url := testenv.StartPrometheus(t, "{}", testenv.Backfill(t, writeOriginHistory)).URL
	for namespace, c := range originCases {
		args := strings.Fields("rightsize --from-file - -o json --prometheus.url " + url + " " + c.args)
		result := testenv.Run(t, originDump(t, namespace), testenv.Build(t, "capacity-exporter"), args...)
		advice, _ := adviceIn(t, result.Stdout)
		got := advice[fmt.Sprintf("%s/%s/main", namespace, strings.Fields(c.args)[0])]
		isWithheld := result.ExitCode == 3 && got == "- history_unread, - history_unread"
		if got != c.want && (!isWithheld || !strings.Contains(result.Stdout, c.want)) {
			t.Errorf("%s: exit %d, and not %s:\n%s", namespace, result.ExitCode, c.want, result.Stdout)
		}
	}
}
