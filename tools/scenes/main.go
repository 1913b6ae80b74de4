// Scenes writes what dashboards/screenshots draws into a folder: a snapshot of each made-up cluster,
// the history of them all as OpenMetrics, and scenes.json, which gives the exporter's flags for each.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture/clusters"
	"github.com/capacity-exporter/capacity-exporter/internal/source/demo"
	"github.com/capacity-exporter/capacity-exporter/internal/source/dump"
)

// scene is a cluster to draw.
type scene struct {
	name    string
	objects func(now time.Time) []kube.Object
	// now is the moment that the objects show.
	now    time.Time
	config app.Config
	// newNode, if set, is the node that joined during the last day.
	newNode string
}

const example = "example"

// teamLabel is given to the example alone, so that the others show the dashboards without teams.
const teamLabel = "team"

// target is an exporter to start, and the labels that make its series continue the history.
type target struct {
	Labels targetLabels `json:"labels"`
	Flags  []string     `json:"flags"`
}

type targetLabels struct {
	Cluster  string `json:"cluster"`
	Job      string `json:"job"`
	Instance string `json:"instance"`
}

func labelsOf(cluster, job string) targetLabels {
	return targetLabels{Cluster: cluster, Job: job, Instance: job + "-0"}
}

func (l targetLabels) String() string {
	return fmt.Sprintf("cluster=%q,job=%q,instance=%q", l.Cluster, l.Job, l.Instance)
}

func (s scene) labels() targetLabels { return labelsOf(s.name, "capacity-exporter") }

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: scenes FOLDER")
	}
	if err := run(os.Args[1], time.Now().Truncate(time.Second)); err != nil {
		log.Fatal(err)
	}
}

func allScenes(now time.Time) ([]scene, error) {
	config, err := app.ExampleConfig()
	exampleObjects := func(time.Time) []kube.Object { return demo.Objects() }
	return []scene{
		{name: example, objects: exampleObjects, now: demo.Now(), config: config, newNode: "example-general-4"},
		{name: "healthy", objects: clusters.Healthy, now: now},
		{name: "troubled", objects: clusters.Troubled, now: now},
		{name: "no-metrics-server", objects: clusters.WithoutMetricsServer, now: now},
	}, err
}

func run(folder string, now time.Time) error {
	scenes, err := allScenes(now)
	if err != nil {
		return err
	}
	var targets []target
	for _, s := range scenes {
		flags := []string{"--demo", "--team.label=" + teamLabel}
		if s.name != example {
			path := filepath.Join(folder, s.name+".json")
			if err := writeFile(path, s.writeSnapshot); err != nil {
				return err
			}
			flags = []string{"--from-file=" + path}
		}
		targets = append(targets, target{Labels: s.labels(), Flags: flags})
	}
	err = writeFile(filepath.Join(folder, "history.om"), func(out io.Writer) error {
		for _, s := range scenes {
			if err := s.writeHistory(context.Background(), out, now); err != nil {
				return fmt.Errorf("the history of %s: %w", s.name, err)
			}
		}
		writeObserver(out, now)
		_, err := io.WriteString(out, "# EOF\n")
		return err
	})
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(folder, "scenes.json"), func(out io.Writer) error {
		return json.NewEncoder(out).Encode(targets)
	})
}

// writeSnapshot lists only the kinds that the cluster has, and quotas, so that missing usage reads as a lost source.
func (s scene) writeSnapshot(out io.Writer) error {
	writer := dump.NewWriter(out)
	kinds := []kube.Kind{kube.Snapshot, kube.Node, kube.Pod, kube.NodeMetrics, kube.PodMetrics}
	objects := s.objects(s.now)
	for _, kind := range kinds {
		for _, object := range objects {
			if !kind.Holds(object) {
				continue
			}
			if err := writer.Put(kind, object); err != nil {
				return err
			}
		}
	}
	writer.MarkSynced(kube.ResourceQuota)
	return writer.Close()
}

func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	return errors.Join(write(buffered), buffered.Flush(), file.Close())
}
