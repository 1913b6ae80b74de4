package compat

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// startExample leaves out only the go_* and process_* series, which are not ours and never repeat.
func startExample(t *testing.T) server {
	t.Helper()
	return startServer(t, exporter, "serve", "--demo", "--config.file=testdata/config.yaml",
		"--web.enable-fit", "--collector.devices", "--web.disable-exporter-metrics",
		"--group.label=topology.kubernetes.io/zone", "--team.label=team")
}

func TestGoldenScrape(t *testing.T) {
	scrape := startExample(t).get(t, "/metrics").body
	checkGolden(t, "scrape.prom", scrape)

	tableRow := regexp.MustCompile("(?m)^\\| `(capacity_\\w+)`")
	documented := tableRow.FindAllStringSubmatch(readFile(t, moduleRoot+"/docs/metrics.md"), -1)
	// Each family has a row, so too few rows mean that the page's form changed and the loop checks too little.
	if served := strings.Count(scrape, "# TYPE capacity_"); len(documented) < served {
		t.Errorf("found %d families in docs/metrics.md, but the scrape has %d", len(documented), served)
	}
	for _, row := range documented {
		if family := row[1]; !strings.Contains(scrape, "\n"+family+"{") && !strings.Contains(scrape, "\n"+family+" ") {
			t.Errorf("docs/metrics.md lists %s, but the scrape has no sample of it", family)
		}
	}
}

func TestGoldenFitAPI(t *testing.T) {
	example := startExample(t)
	var transcript strings.Builder
	for _, query := range []string{
		"cpu=1&memory=1Gi",
		"cpu=4&resource=nvidia.com/gpu=1&namespace=ml&replicas=2",
		"class=research/small",
		"class=research/absent",
		"memory=4",
		"cpus=1",
		"",
	} {
		path := "/api/v1/fit?" + query
		r := example.get(t, path)
		fmt.Fprintf(&transcript, "GET %s\n%d %s\n%s\n", path, r.status, r.contentType, r.body)
	}
	checkGolden(t, "api-fit.txt", transcript.String())
}
