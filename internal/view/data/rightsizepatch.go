package data

import (
	"fmt"
	"io"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rightsize"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// patchable has the API version of each kind whose pods a strategic merge patch can change. A Job's template and a
// bare pod are immutable, and in a custom resource the patch would replace the whole list of containers.
var patchable = map[string]string{
	"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1", "ReplicaSet": "apps/v1",
	"CronJob": "batch/v1", "ReplicationController": "v1",
}

type workloadPatch struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"metadata"`
	Spec specPatch `json:"spec"`
}

// specPatch is the spec of a workload, of a Job or of a pod. Kubernetes' own types would write null for what is
// left out, which in a patch deletes it.
type specPatch struct {
	JobTemplate    *templatePatch   `json:"jobTemplate,omitempty"`
	Template       *templatePatch   `json:"template,omitempty"`
	InitContainers []containerPatch `json:"initContainers,omitempty"`
	Containers     []containerPatch `json:"containers,omitempty"`
}

type templatePatch struct {
	Spec specPatch `json:"spec"`
}

type containerPatch struct {
	Name      string `json:"name"`
	Resources struct {
		Requests map[amount.Resource]string `json:"requests"`
		Limits   map[amount.Resource]string `json:"limits,omitempty"`
	} `json:"resources,omitzero"`
}

// WriteRightsizePatches writes a strategic merge patch for each workload that should change. Comments come first:
// the notes, and then the advice that is in no patch.
func WriteRightsizePatches(w io.Writer, answer *rightsize.Answer, notes []string) error {
	out := newStream(w)
	comment := func(text string) { out.text(terminal.Style{}.Wrap("# ", text)) }
	for _, note := range notes {
		comment(note)
	}
	var patches []workloadPatch
	for _, workload := range answer.Workloads {
		changed := map[string]containerPatch{}
		for _, container := range workload.Containers {
			switch cause := whyUnpatched(workload, container); {
			case !container.Changes():
			case cause != "":
				comment(fmt.Sprintf("No patch for %s %s/%s, container %s (%s): %s.",
					workload.Kind, workload.Namespace, workload.Name, container.Name, changesOf(container), cause))
			default:
				changed[container.Name] = containerPatchOf(container)
			}
		}
		pod := specPatch{
			InitContainers: inOrder(workload.Template.InitContainers, changed),
			Containers:     inOrder(workload.Template.Containers, changed),
		}
		if len(changed) > 0 {
			patches = append(patches, workloadPatchOf(workload, pod))
		}
	}
	if patches == nil {
		comment("There is nothing to patch.")
	}
	for i, patch := range patches {
		if i > 0 {
			out.text("---\n")
		}
		out.text(out.yaml(patch))
	}
	return out.flush()
}

// inOrder also names the containers that come before a changed one. Kustomize moves those that a patch
// names to the front, which would start a sidecar ahead of the init containers that it follows.
func inOrder(names []string, changed map[string]containerPatch) []containerPatch {
	patches, length := make([]containerPatch, len(names)), 0
	for i, name := range names {
		patches[i].Name = name
		if patch, isChanged := changed[name]; isChanged {
			patches[i], length = patch, i+1
		}
	}
	return patches[:length]
}

func whyUnpatched(workload *rightsize.Workload, container rightsize.Container) string {
	switch {
	case workload.BlockedBy != nil:
		return words.Detail(workload.BlockedBy[0].Detail)
	case workload.OwnedBy.Name != "":
		return fmt.Sprintf("set it in its owner, %s %s, which would undo a patch",
			workload.OwnedBy.Kind, workload.OwnedBy.Name)
	case patchable[workload.Kind] == "":
		return "set it where the " + workload.Kind + " is defined"
	case container.Injected:
		return "it is not in the template, so set it where it is injected"
	case workload.BestEffort:
		return "a first request changes the pods' QoS class from BestEffort to Burstable, so add it yourself"
	}
	return ""
}

func changesOf(container rightsize.Container) string {
	var changes []string
	for _, advice := range container.Advice() {
		if advice.Changes() {
			changes = append(changes, string(advice.Resource)+"="+advice.Resource.Exact(advice.Recommended.Value))
		}
		if advice.RecommendedLimit != advice.Limit {
			limit := advice.Resource.Exact(advice.RecommendedLimit)
			changes = append(changes, "limits."+string(advice.Resource)+"="+limit)
		}
	}
	return strings.Join(changes, " ")
}

func containerPatchOf(container rightsize.Container) containerPatch {
	patch := containerPatch{Name: container.Name}
	patch.Resources.Requests, patch.Resources.Limits = map[amount.Resource]string{}, map[amount.Resource]string{}
	for _, advice := range container.Advice() {
		if advice.Changes() {
			patch.Resources.Requests[advice.Resource] = advice.Resource.Exact(advice.Recommended.Value)
		}
		if advice.RecommendedLimit != advice.Limit {
			patch.Resources.Limits[advice.Resource] = advice.Resource.Exact(advice.RecommendedLimit)
		}
	}
	return patch
}

func workloadPatchOf(workload *rightsize.Workload, pod specPatch) workloadPatch {
	patch := workloadPatch{APIVersion: patchable[workload.Kind], Kind: workload.Kind}
	patch.Metadata.Name, patch.Metadata.Namespace = workload.Name, workload.Namespace
	patch.Spec = specPatch{Template: &templatePatch{pod}}
	if workload.Kind == "CronJob" {
		patch.Spec = specPatch{JobTemplate: &templatePatch{patch.Spec}}
	}
	return patch
}
