package prometheus

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/common/model"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
)

// originOf reads series that are written "POD MEMORY LABEL=VALUE...". This cluster has db-0, and the pods called web-*.
func originOf(series []string) origin {
	var o origin
	for _, text := range series {
		fields, labels := strings.Fields(text), model.Metric{}
		for _, pair := range fields[2:] {
			name, value, _ := strings.Cut(pair, "=")
			labels[model.LabelName(name)] = model.LabelValue(value)
		}
		o.scrapes = append(o.scrapes, labels)
		memory, _ := strconv.ParseFloat(fields[1], 64)
		if pod := (history.Pod{Name: fields[0], IsGenerated: strings.HasPrefix(fields[0], "web-")}); pod.IsGenerated || pod.Name == "db-0" {
			o.sightings = append(o.sightings, sighting{pod, labels, memory})
		}
	}
	return o
}

func TestWhichLabelDividesClusters(t *testing.T) {
	for name, c := range map[string]struct {
		series []string
		choice string
	}{
		"any name":                         {[]string{"web-a 1 site=x", "other 1 site=y"}, `site="x"`},
		"the scrape job":                   {[]string{"web-a 1 job=x", "other 1 job=y"}, `job="x"`},
		"a dotted name":                    {[]string{"web-a 1 k8s.cluster.name=x", "other 1 k8s.cluster.name=y"}, `"k8s.cluster.name"="x"`},
		"only the other has a label":       {[]string{"web-a 1", "other 1 site=y"}, `site=""`},
		"the best of two labels":           {[]string{"web-a 1 a=1 cluster=x", "other 1 a=2 cluster=y"}, `cluster="x"`},
		"namesakes in other cgroups":       {[]string{"db-0 1 site=x id=1", "db-0 1 site=y id=2"}, `site="VALUE"`},
		"namesakes that use more":          {[]string{"db-0 1 site=x", "db-0 9 site=y"}, `site="VALUE"`},
		"namesakes that use the same":      {[]string{"web-a 1 site=x", "db-0 1 site=x", "db-0 1 site=y"}, `site="x"`},
		"a namesake that is only there":    {[]string{"web-a 1 site=x", "db-0 1 site=y"}, `site="x"`},
		"two replicas and a third cluster": {[]string{"web-a 1 ha=a id=1", "web-a 1 ha=b id=1", "other 1 ha=c"}, `ha="VALUE"`},

		"two replicas":                   {[]string{"web-a 1 ha=a id=1", "web-a 2 ha=b id=1", "gone 1 ha=a"}, ""},
		"a replica that is gone":         {[]string{"web-a 1 prometheus_replica=b", "gone 1 prometheus_replica=a"}, ""},
		"a job that has no cgroups":      {[]string{"web-a 100 job=a id=1", "web-a 98 job=b"}, ""},
		"a label that was added":         {[]string{"web-a 1 id=1", "web-a 1 id=1 cluster=x"}, ""},
		"nodes that are gone":            {[]string{"web-a 1 node=a karpenter_sh_nodepool=a", "gone 1 node=b karpenter_sh_nodepool=b"}, ""},
		"a label of some nodes":          {[]string{"web-a 1 alpha_eksctl_io_cluster_name=x", "gone 1"}, ""},
		"a label that tells nodes apart": {[]string{"web-a 1 rack=a", "web-b 1 rack=b", "gone 1 rack=c"}, ""},
	} {
		o := originOf(c.series)
		err := o.checkOneCluster()
		if (err == nil) != (c.choice == "") || err != nil && !strings.HasSuffix(fmt.Sprint(err), "--prometheus.matcher '"+c.choice+"'") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
