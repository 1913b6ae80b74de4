package capacity_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/client-go/rest"

	"github.com/capacity-exporter/capacity-exporter/capacity"
	"github.com/capacity-exporter/capacity-exporter/collector"
)

const dump = `
kind: Node
metadata: {name: worker}
status: {capacity: {cpu: 4}, allocatable: {cpu: 4}}
---
kind: Pod
metadata: {namespace: shop, name: web}
spec:
  nodeName: worker
  containers: [{name: main, resources: {requests: {cpu: 1500m}}}]
`

func Example() {
	cluster, err := capacity.Read(capacity.Options{}, strings.NewReader(dump))
	if err != nil {
		log.Fatal(err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector.New(cluster.Snapshot, collector.Options{}))

	families, err := registry.Gather()
	if err != nil {
		log.Fatal(err)
	}
	for _, family := range families {
		if family.GetName() == "capacity_node_requested" {
			fmt.Println(family.GetMetric()[0].GetGauge().GetValue(), "cores are requested")
		}
	}
	// Output: 1.5 cores are requested
}

func ExampleWatch() {
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	cluster, err := capacity.Watch(context.Background(), config, capacity.Options{})
	if err != nil {
		log.Fatal(err)
	}
	prometheus.MustRegister(collector.New(cluster.Snapshot, collector.Options{}))
	log.Fatal(http.ListenAndServe("localhost:9847", promhttp.Handler()))
}
