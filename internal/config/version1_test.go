package config

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/config/resourcepool"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

const (
	version1 = "testdata/version1.yaml"
	mi, gi   = int64(1 << 20), int64(1 << 30)
	day      = 24 * time.Hour
)

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func parse(t *testing.T, text string) Config {
	t.Helper()
	config, err := Parse(strings.NewReader(text))
	if err != nil {
		t.Fatalf("%v, in:\n%s", err, text)
	}
	return config
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(
		want,
		got,
		cmpopts.EquateEmpty(),
		cmpopts.IgnoreFields(resourcepool.Class{}, "Pool"),
	); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// eachKey visits every key of the format, with the values that the file gives it.
func eachKey(format reflect.Type, places []place, visit func(owner reflect.Type, key string, given []place)) {
	if format.Kind() == reflect.Pointer {
		format = format.Elem()
	}
	if format.Kind() == reflect.Slice {
		var items []place
		for _, list := range places {
			for i := range list.node.Content {
				items = append(items, list.item(i))
			}
		}
		eachKey(format.Elem(), items, visit)
	}
	if format.Kind() != reflect.Struct {
		return
	}
	for field := range format.Fields() {
		var given []place
		for _, p := range places {
			if value := p.key(field.Tag.Get("yaml")); value.exists {
				given = append(given, value)
			}
		}
		visit(format, field.Tag.Get("yaml"), given)
		eachKey(field.Type, given, visit)
	}
}

func TestTheKeptFilesUseEveryKey(t *testing.T) {
	var roots []place
	for _, path := range []string{version1, version1Prices, version1Spot, version1Accept, version1Sizes} {
		root, err := onlyDocument([]byte(readFile(t, path)))
		if err != nil {
			t.Fatal(err)
		}
		roots = append(roots, root)
	}
	uses := map[string]int{}
	eachKey(
		reflect.TypeFor[file](),
		roots,
		func(owner reflect.Type, key string, given []place) { uses[owner.Name()+"."+key] += len(given) },
	)
	for key, count := range uses {
		if count == 0 {
			t.Errorf("%s is in no kept file", key)
		}
	}
	equal(t, "uses of a class's name", uses["class.name"], 3)
}

func TestEveryKeyOfFormat1StillMeansTheSame(t *testing.T) {
	config := parse(t, readFile(t, version1))
	pools := resourcepool.Pools{
		{
			Name: "shared", Default: true, Public: true,
			Classes: []*resourcepool.Class{
				{Name: "small", Default: true, Requests: fixture.Resources("cpu=500m memory=1Gi")},
				{Name: "medium", Requests: fixture.Resources("cpu=2 memory=1Gi")},
			},
		},
		{
			Name:          "vision",
			ID:            "7",
			Users:         []string{"user-1", "user-2"},
			Namespace:     "notebooks",
			PriorityClass: "vision-quota",
			Quota: fixture.Resources(
				"cpu=16 memory=64000000000 amd.com/gpu=4",
			),
			Sidecar:        fixture.Resources("cpu=40m memory=32Mi"),
			HibernateAfter: new(2 * time.Hour),
			DeleteAfter:    new(time.Duration(0)),
			Classes: []*resourcepool.Class{
				{
					Name:           "one-gpu",
					Default:        true,
					Requests:       fixture.Resources("cpu=4 memory=12Gi amd.com/gpu=1"),
					DefaultStorage: 20e9,
					MaxStorage:     200 * gi,
					Autoscaled:     new(true),
					Tolerations: []corev1.Toleration{
						{Key: "amd.com/gpu", Operator: "Exists"},
						{Key: "dedicated", Operator: "Equal", Value: "vision", Effect: "NoSchedule"},
					},
					Required: []corev1.NodeSelectorRequirement{
						{
							Key:      "example.com/gpu",
							Operator: "Exists",
						},
						{Key: "topology.kubernetes.io/zone", Operator: "In", Values: []string{"a", "b"}},
					},
					Preferred: []corev1.NodeSelectorRequirement{{Key: "example.com/fast-disk", Operator: "Exists"}},
				},
			},
		},
	}
	equal(t, "resource pools", config.ResourcePools, pools)
	equal(t, "idle", config.Idle, &IdleRules{
		IdleSignals: IdleSignals{
			Selector:     "app=notebook,tier!=system",
			Container:    "notebook",
			CPUThreshold: 150,
			Owner: OwnerRules{
				APIVersion:   "example.com/v1",
				Kind:         "Notebook",
				Resource:     "notebooks",
				NameLabel:    "notebook-name",
				LastActivity: kube.Field{Annotation: "example.com/last-activity"},
				HibernatedSince: kube.Field{
					Path: "status.hibernatedSince",
				},
				ResourcePool: kube.Field{Path: "spec.pool"},
			},
		},
		InactiveFor:    45 * time.Minute,
		HibernateAfter: day,
		DeleteAfter:    14 * day,
		MaxWorkloads:   50,
		Pools:          pools,
	})

	burst, metal := config.NodePools["burst"], config.NodePools["metal"]
	equal(t, "autoscaled", []*bool{burst.Autoscaled, metal.Autoscaled}, []*bool{new(true), new(false)})
	// Kube and system of cpu, then kube, system and eviction of memory and of storage. With 2,000 pods every max binds.
	for pods, want := range map[int64][]int64{
		20: {
			50 + 20 + 100 + 10, 100 + 40 + 10,
			(256 + 160 + 1024 + 1536) * mi, (128 + 20 + 512) * mi, 200 * mi,
			(1024 + 200 + 1024) * mi, (2048 + 400 + 1024) * mi, 5 * gi,
		},
		2000: {500, 250, 8 * gi, gi, 200 * mi, 20 * gi, 4 * gi, 5 * gi},
	} {
		size := reservation.Amounts{CPUMillis: 4000, MemoryBytes: 16 * gi, StorageBytes: 200 * gi}
		e := reservation.Explain(
			reservation.Node{Capacity: size, Allocatable: size, Pods: pods},
			reservation.Options{Policy: metal.Policy},
		)
		equal(t, "policy", e.Policy, "house-rule")
		equal(t, "reserved", []int64{
			e.CPU.Kube,
			e.CPU.System,
			e.Memory.Kube,
			e.Memory.System,
			e.Memory.Eviction,
			e.Storage.Kube,
			e.Storage.System,
			e.Storage.Eviction,
		}, want)
	}
}

const version1Accept = "testdata/version1-accept.yaml"

func TestAcceptedFindingsAreRead(t *testing.T) {
	want := finding.Acceptances{{Code: finding.UnreadKind}, {Code: finding.Preempts, Namespace: "batch", Name: "reports"}}
	if diff := cmp.Diff(want, parse(t, readFile(t, version1Accept)).Accept); diff != "" {
		t.Error(diff)
	}
}

const version1Sizes = "testdata/version1-sizes.yaml"

func TestTheKeptSizesKeepTheirMeaning(t *testing.T) {
	config, err := Parse(strings.NewReader(readFile(t, version1Sizes)))
	if err != nil {
		t.Fatal(err)
	}
	burst := config.NodePools["burst"]
	equal(t, "sizes", []*int{burst.MinNodes, burst.MaxNodes}, []*int{new(2), new(20)})
}
