package state_test

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

func TestTeamsFollowTheLabelsOfPodsAndNamespaces(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := state.New(state.Options{
			TeamLabel: "team", MaxStaleness: time.Minute, Watch: &state.WatchOptions{Log: slog.New(slog.DiscardHandler)},
		}, config.Config{})
		for _, kind := range s.Kinds() {
			s.MarkSynced(kind)
		}
		expect := func(want string) {
			t.Helper()
			var got []string
			for _, holding := range s.View().Teams() {
				got = append(got, fmt.Sprint(holding.Team, "=", holding.Demands[0].Requested.Value))
			}
			if strings.Join(got, " ") != want || len(s.View().Pods) > 0 {
				t.Errorf("got %s, want %s; %d nodes have pods kept", got, want, len(s.View().Pods))
			}
		}
		pod := fixture.Pod("a/p", "n", "cpu=1m", "")
		statetest.Put(t, s, fixture.Node("n", "", "cpu=4", ""), pod, fixture.Pod("a/q", "n", "cpu=2m", ""))
		expect("(none)=3")
		statetest.Put(t, s, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: fixture.Pairs("team=red")}})
		expect("red=3")
		pod.Labels = fixture.Pairs("team=blue")
		statetest.Put(t, s, pod)
		expect("blue=1 red=2")
		s.MarkFailed(kube.Namespace, errors.New("forbidden"))
		time.Sleep(2 * time.Minute)
		expect("(unknown)=2 blue=1")
		s.Delete(kube.Pod, "a", "p")
		expect("(unknown)=2")
	})
}
