package rightsize

import (
	"maps"
	"slices"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
)

// How many pods of each workload, and of the whole cluster, show that history is this cluster's.
const knownPods, witnessPods = 3, 20

// Request says what history Advise needs.
func (s *Survey) Request(window time.Duration) history.Request {
	request := history.Request{Window: window, Witnesses: s.witnesses(), SeenAt: s.view.TakenAt}
	for _, group := range s.groups {
		w := history.Workload{
			Namespace: group.namespace, Owner: group.Owner, NeedsCPUPeak: isGuaranteed(group.newest.Details.Parts),
		}
		// The oldest live pods have the longest history.
		for _, pod := range slices.Concat(slices.SortedFunc(slices.Values(group.live), compareAge), group.finished) {
			w.Pods = append(w.Pods, pod.Name)
			w.Containers += len(pod.Details.Parts.Containers)
			if pod.Node != "" && len(w.Known) < knownPods {
				w.Known = append(w.Known, historyPod(pod))
			}
		}
		request.Workloads = append(request.Workloads, w)
	}
	return request
}

// witnesses takes a pod from each node in turn, so that the labels that differ between nodes show.
func (s *Survey) witnesses() []history.Pod {
	var rounds [witnessPods][]history.Pod
	for _, node := range slices.Sorted(maps.Keys(s.view.Pods)) {
		taken := 0
		for _, pod := range s.view.Pods[node] {
			if witness := historyPod(pod); pod.Running && witness.IsGenerated && taken < witnessPods {
				rounds[taken] = append(rounds[taken], witness)
				taken++
			}
		}
	}
	all := slices.Concat(rounds[:]...)
	return all[:min(len(all), witnessPods)]
}

func historyPod(pod *kube.PodFacts) history.Pod {
	generators := []string{"ReplicaSet", "ReplicationController", "DaemonSet", "Job"}
	return history.Pod{
		Namespace: pod.Namespace, Name: pod.Name, Node: pod.Node,
		IsGenerated: slices.Contains(generators, pod.Details.Controller.Kind),
	}
}
