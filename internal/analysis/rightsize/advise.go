package rightsize

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Advise takes a history for each workload of the Request, in their order, and the window that they were looked for in.
func (s *Survey) Advise(histories []history.History, window time.Duration) *Answer {
	answer := &Answer{Origin: origin.Of(s.view), Window: window}
	around := surroundingsOf(s.view)
	for i, group := range s.groups {
		workload := around.adviseWorkload(group, histories[i])
		for _, container := range workload.Containers {
			answer.Longest = max(answer.Longest, container.CPU.History, container.Memory.History)
		}
		answer.Workloads = append(answer.Workloads, workload)
	}
	s.markBlocked(answer.Workloads, around)
	answer.Savings = s.savings(answer.Workloads)
	answer.Caveats = s.caveats(answer, around)
	return answer
}

func (s surroundings) adviseWorkload(group *podGroup, past history.History) *Workload {
	parts, kills := group.newest.Details.Parts, group.oomKills()
	workload := &Workload{
		Namespace: group.namespace, Owner: group.Owner, Pods: len(group.live), OwnedBy: s.owners[group.workloadKey],
		Template: s.templateOf(group), BestEffort: isBestEffort(parts), Err: past.Err,
	}
	guaranteed, bearer := isGuaranteed(parts), s.bearerOfPodMemory(group, past)
	isPodUnmeasured := past.PodMemory == 0 && group.mayHideMemory()
	for _, container := range parts.Containers {
		if container.Role == kube.InitContainer {
			continue
		}
		evidenceOf := func(resource amount.Resource, usage history.Usage) evidence {
			e := evidence{Requirement: container.Requirements.Of(resource), usage: usage, isGuaranteed: guaranteed}
			e.autoscaler = s.autoscalerOf(group.workloadKey, container.Name, resource)
			e.least = s.leastRequest(group.namespace, e.Requirement, guaranteed)
			switch {
			case past.Err != nil:
				e.withheld = Unread
			case setsOwn(parts.PodLevel, resource):
				e.withheld = PodLevel
			}
			return e
		}
		found := past.Containers[container.Name]
		cpu, memory := evidenceOf(amount.CPU, found.CPU), evidenceOf(amount.Memory, found.Memory)
		cpu.peak = found.CPUPeak
		memory.killedAt, memory.oomKilled = kills[container.Name]
		memory.oomKilled = memory.oomKilled || found.OOMKilled
		switch {
		case found.Restarted:
			memory.keptFor = Restarted
		case isPodUnmeasured:
			memory.keptFor = PodUnmeasured
		}
		if container.Name == bearer {
			memory.podMemory = group.podMemory(past)
		}
		workload.Containers = append(workload.Containers, Container{
			Name: container.Name, Sidecar: container.Role == kube.Sidecar,
			Injected: s.isInjected(group.workloadKey, container.Name), CPU: advise(cpu), Memory: advise(memory),
		})
	}
	return workload
}

// oomKills has, for each container that was killed in a pod that still exists, the highest limit at which it was.
func (g *podGroup) oomKills() map[string]int64 {
	limits := map[string]int64{}
	for _, pod := range g.all() {
		for _, container := range pod.Details.Parts.Containers {
			if container.OOMKilled {
				limits[container.Name] = max(limits[container.Name], container.Requirements.Of(amount.Memory).Limit)
			}
		}
	}
	return limits
}

func setsOwn(podLevel *corev1.ResourceRequirements, resource amount.Resource) bool {
	if podLevel == nil {
		return false
	}
	_, requests := podLevel.Requests[corev1.ResourceName(resource)]
	_, limits := podLevel.Limits[corev1.ResourceName(resource)]
	return requests || limits
}

func (s *Survey) caveats(answer *Answer, around surroundings) []Caveat {
	var caveats []Caveat
	add := func(caveat Caveat, holds bool) {
		if holds {
			caveats = append(caveats, caveat)
		}
	}
	isUnread := func(w *Workload) bool { return w.Err != nil }
	isRead := func(w *Workload) bool { return w.Err == nil }
	add(HistoryUnread, slices.ContainsFunc(answer.Workloads, isUnread))
	add(NothingFound, slices.ContainsFunc(answer.Workloads, isRead) && answer.Longest < MinHistory)
	// A missed scrape or a restart of Prometheus is not worth a word.
	isShort := answer.Longest < answer.Window-answer.Window/20
	add(ShortRetention, isShort && answer.Longest >= MinHistory)

	autoscalers := s.view.Coverage(kube.HorizontalPodAutoscaler)
	add(AutoscalersUnread, autoscalers == state.Unread)
	add(AutoscalersAbsent, autoscalers == state.Absent)
	limitRanges := s.view.Coverage(kube.KindOf[*corev1.LimitRange]())
	add(PoliciesUnread, limitRanges == state.Unread || s.view.Coverage(kube.ResourceQuota) == state.Unread)
	add(KillsUnread, !s.view.Holds(kube.TerminationFields))
	for _, w := range answer.Workloads {
		caveat := around.unknownOwners[w.Kind]
		add(caveat, caveat != "" && w.Changes() && !slices.Contains(caveats, caveat))
	}
	return caveats
}
