// Package statetest builds states for tests, in few words.
package statetest

import (
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Config parses a configuration, without its version line.
func Config(t testing.TB, text string) config.Config {
	t.Helper()
	parsed, err := config.Parse(strings.NewReader("version: 1\n" + text))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// Dump is the view of a file that holds these objects, and says that there is no other quota, LimitRange or budget.
func Dump(t testing.TB, objects ...kube.Object) *state.View {
	t.Helper()
	return Read(t, []kube.Kind{
		kube.Node, kube.Pod, kube.ResourceQuota,
		kube.KindOf[*corev1.LimitRange](), kube.KindOf[*policyv1.PodDisruptionBudget](),
	}, objects...)
}

// Read is the view of a file that holds these objects, and lists some kinds in full.
func Read(t testing.TB, listed []kube.Kind, objects ...kube.Object) *state.View {
	t.Helper()
	s := state.New(
		state.Options{Purposes: kube.ForEverything, EveryPod: true, MaxStaleness: time.Hour},
		config.Config{},
	)
	for _, kind := range listed {
		s.MarkSynced(kind)
	}
	Put(t, s, objects...)
	if _, err := s.Finish(); err != nil {
		t.Fatal(err)
	}
	return s.View()
}

// Watched is the state of serve --web.enable-fit, once it has listed an empty cluster.
func Watched(configuration config.Config, maxStaleness time.Duration) *state.State {
	s := state.New(state.Options{
		Purposes: kube.ForUsage | kube.ForAdmission, MaxStaleness: maxStaleness,
		Watch: &state.WatchOptions{Log: slog.New(slog.DiscardHandler)},
	}, configuration)
	for _, kind := range s.Kinds() {
		s.MarkSynced(kind)
	}
	return s
}

// Put puts a copy of each object under its kind.
func Put(t testing.TB, s *state.State, objects ...kube.Object) {
	t.Helper()
	kinds := s.Kinds()
	for _, object := range objects {
		at := slices.IndexFunc(kinds, func(kind kube.Kind) bool { return kind.Holds(object) })
		if at < 0 {
			t.Fatalf("the state does not read a %T", object)
		}
		if original, ok := object.(runtime.Object); ok {
			object = original.DeepCopyObject().(kube.Object)
		}
		if err := s.Put(kinds[at], object); err != nil {
			t.Fatal(err)
		}
	}
}
