package kube_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

func repositoryFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", "..", path))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func verbsOf(kind kube.Kind) []string {
	if kind.Polled {
		return []string{"list"}
	}
	return []string{"list", "watch"}
}

func TestTheClusterRoleGrantsExactlyWhatServeReads(t *testing.T) {
	var granted, needed []string
	for document := range strings.SplitSeq(repositoryFile(t, "deploy/kustomize/base/rbac.yaml"), "\n---\n") {
		var role rbacv1.ClusterRole
		if err := yaml.Unmarshal([]byte(document), &role); err != nil {
			t.Fatal(err)
		}
		for _, rule := range role.Rules {
			for _, resource := range rule.Resources {
				granted = append(granted, fmt.Sprint(rule.APIGroups, resource, rule.ResourceNames, rule.Verbs))
			}
		}
	}
	for _, kind := range kube.Kinds(kube.ForRequests | kube.ForUsage | kube.ForAdmission | kube.ForLabels | kube.ForDevices) {
		if kind.Resource != "" {
			group, names := []string{kube.Group(kind.APIVersion)}, strings.Fields(kind.Only.Name)
			needed = append(needed, fmt.Sprint(group, kind.Resource, names, verbsOf(kind)))
		}
	}
	slices.Sort(granted)
	slices.Sort(needed)
	if diff := cmp.Diff(needed, granted); diff != "" {
		t.Errorf("-table +rbac.yaml:\n%s", diff)
	}
}

func TestTheDocsListEveryKind(t *testing.T) {
	readFor := map[kube.Purpose]string{
		kube.ForRequests:  "always",
		kube.ForUsage:     "for usage",
		kube.ForAdmission: "by `fit` and `simulate`; with classes, `--web.enable-fit` or `--loss.label`",
		kube.ForWorkloads: "to find a pod's workload",

		kube.ForAdmission | kube.ForLabels:   "by `fit` and `simulate`; with classes, `--web.enable-fit`, `--loss.label` or `--team.label`",
		kube.ForWorkloads | kube.ForEviction: "by `simulate`, and to find a pod's workload",
		kube.ForEviction:                     "by `simulate`",

		kube.ForManifests | kube.ForPlacement: "by `fit` and `simulate`; with `--loss.label`",
		kube.ForManifests | kube.ForAdvice:    "by `fit` and `rightsize`",
		kube.ForAdvice:                        "by `rightsize`",

		kube.ForManifests | kube.ForPlacement | kube.ForDevices: "by `report`, `fit` and `simulate`; with `--loss.label` or `--collector.devices`",

		kube.ForScaling:                                      "by `simulate peak`",
		kube.ForManifests | kube.ForScaling:                  "by `fit` and `simulate peak`",
		kube.ForAdvice | kube.ForScaling:                     "by `rightsize` and `simulate peak`",
		kube.ForManifests | kube.ForAdvice | kube.ForScaling: "by `fit`, `rightsize` and `simulate peak`",
	}
	var purposes []kube.Purpose
	resources, sources := map[kube.Purpose][]string{}, map[kube.Purpose][]string{}
	for _, kind := range kube.Kinds(kube.ForEverything) {
		if kind.Resource == "" {
			continue
		}
		if readFor[kind.Purpose] == "" {
			t.Fatalf("say above when %s is read", kind.Name)
		}
		if !slices.Contains(purposes, kind.Purpose) {
			purposes = append(purposes, kind.Purpose)
		}
		resources[kind.Purpose] = append(resources[kind.Purpose], kind.QualifiedResource())
		sources[kind.Purpose] = append(sources[kind.Purpose], kind.Source)
	}
	table := "| read | resources | their `source` labels |\n|---|---|---|\n"
	for _, purpose := range purposes {
		table += fmt.Sprintf("| %s | `%s` | `%s` |\n",
			readFor[purpose], strings.Join(resources[purpose], "`, `"), strings.Join(sources[purpose], "`, `"))
	}
	if !strings.Contains(repositoryFile(t, "docs/deploy.md"), table+"\n") {
		t.Errorf("docs/deploy.md should have this table:\n%s", table)
	}
}
