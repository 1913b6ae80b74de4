package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"
)

func TestTheExporterLinksNoneOfTheObserver(t *testing.T) {
	for command, want := range map[string]bool{"capacity-exporter": false, "capacity-observer": true} {
		dependencies, err := exec.Command("go", "list", "-deps", "../"+command).Output()
		if err != nil {
			t.Fatalf("go list %s: %v", command, err)
		}
		for _, path := range []string{"/internal/observer/", "google.golang.org/grpc"} {
			if got := strings.Contains(string(dependencies), path); got != want {
				t.Errorf("%s links %s: %t, want %t", command, path, got, want)
			}
		}
	}
}

// The arguments are only parsed; nothing is started.
func TestTheDeploymentsArgumentsParse(t *testing.T) {
	manifest, err := os.ReadFile("../../deploy/kustomize/components/observer/deployment.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var deployment appsv1.Deployment
	if err := yaml.UnmarshalStrict(manifest, &deployment); err != nil {
		t.Fatal(err)
	}
	uses := map[string]int{}
	for _, container := range deployment.Spec.Template.Spec.Containers {
		if _, _, err := parse(container.Args); err != nil {
			t.Errorf("%s: %v", container.Name, err)
		}
		for _, arg := range container.Args {
			if socket, ok := strings.CutPrefix(arg, "--endpoint="); ok {
				uses[socket]++
			}
		}
	}
	if len(uses) != 2 {
		t.Errorf("the sockets are %v, want one for each plugin", uses)
	}
	for socket, count := range uses {
		if count != 2 {
			t.Errorf("%s is named %d times, want once by each end", socket, count)
		}
	}
}
