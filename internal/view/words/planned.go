package words

import (
	"cmp"
	"fmt"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/peak"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// ofPlannedEvents has whole messages about an upgrade and a peak.
var ofPlannedEvents = map[finding.Cause]string{
	disruption.UpgradeMayStick: "In some orders of the nodes and their pods, a pod of ${objects} finds no node.",
	disruption.UpgradeOftenSticks: "It stuck in ${#1} of the ${#2} orders that were tried, as when a pod of " +
		"${objects} found no node.",
	disruption.SurgeZoneMatters: "A pod of ${objects} finds a node only if the surge comes up in the right zone, " +
		"which the platform chooses.",
	disruption.UpgradePreempts:    "A pod of ${objects} finds room only by pushing out pods of a lower priority.",
	disruption.MovesAreNotTracked: "a second move of a pod that gets new devices or requests when it moves",
	disruption.SurgePassesCeiling: "At its peak of ${#1 node}, the pool ${objects} passes its autoscaler's ceiling. " +
		"An upgrade may do that, but the cloud's quota must allow it.",

	peak.NothingIsScaled: "No HorizontalPodAutoscaler or KEDA object scales any workload, so nothing says how large " +
		"the peak is. Ask fit about the replicas that you expect.",
	peak.MaximumNotKept:  "the maximum of each HorizontalPodAutoscaler, which this older snapshot lacks",
	peak.PodIsUnknown:    "Not counted, since no pod or template shows what a new pod needs: ${objects}.",
	peak.TargetIsMissing: "Left out, since an autoscaler names it but it does not exist: ${objects}.",
	peak.ScalerIsPaused:  "Left as it is, since KEDA is paused for it: ${objects}.",
}

// Strategy says what an upgrade is taken to do.
func Strategy(s disruption.Settings) string {
	surge, unavailable := terminal.Count(s.MaxSurge, "surge node"), terminal.Count(s.MaxUnavailable, "node")
	atOnce := terminal.Count(s.MaxSurge+s.MaxUnavailable, "node")
	switch {
	case s.Strategy == disruption.GKE:
		return fmt.Sprintf("one zone at a time, it adds up to %s in that zone, and then drains and deletes up to %s",
			surge, atOnce)
	case s.MaxSurge == 0 && s.Strategy == disruption.EKS:
		return fmt.Sprintf("it drains and replaces %s at a time, and adds none first", unavailable)
	case s.Strategy == disruption.EKS:
		return fmt.Sprintf("it adds %s over the zones, cordons every old node, drains and replaces %s at a time, "+
			"and removes the surge last", surge, unavailable)
	case s.MaxSurge == 0:
		return fmt.Sprintf("it drains and uncordons %s at a time, and adds none first", unavailable)
	}
	return fmt.Sprintf("it adds %s in any of the zones, drains and uncordons %s at a time, and removes the surge last",
		surge, atOnce)
}

// WhenABudgetHolds says what a platform then does.
func WhenABudgetHolds(s disruption.Strategy) string {
	return cmp.Or(map[disruption.Strategy]string{
		disruption.EKS: "EKS fails the update after 15 minutes.",
		disruption.AKS: "AKS stops the upgrade after 30 minutes.",
		disruption.GKE: "GKE waits an hour on each node, and then deletes the pods in spite of the budget.",
	}[s], "The drain waits for as long as a budget holds.")
}

// Shortage names what runs out.
func Shortage(s *disruption.Shortage) string {
	switch f := s.Finding; {
	case s.Reason != "":
		return Limit(s.Reason) + " for " + Object(s.Workload)
	case f.Code == finding.QuotaExceeded:
		return Objects(f.Objects, 1)
	case f.Code == finding.AtCeiling:
		return "the ceiling of the pool " + Objects(f.Objects, 1)
	case f.Code == finding.NotAdmitted:
		return "the API server's refusal of " + Objects(f.Objects, 1)
	}
	return "the room on the nodes"
}
