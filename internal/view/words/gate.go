package words

import (
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/injection"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rollout"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
)

// whatChangesAPod has what namespaces, platforms and webhooks do to a new pod, and what else a gate must know.
var whatChangesAPod = map[finding.Cause]string{
	admission.AddsNodeSelector:     "The namespace $1 adds the node selector $2",
	admission.AddsTolerations:      "The namespace $1 adds ${#1 toleration}",
	admission.NamespaceIsEnding:    "the namespace $1 is being deleted",
	admission.NamespaceConflict:    "the pod selects $2=$3, and its namespace $1 selects $4",
	admission.TolerationNotAllowed: "the namespace $1 does not allow its toleration of ${2|every taint}",
	admission.AnnotationIsInvalid:  "the annotation $2 of the namespace $1 is not valid",
	admission.AnnotationMayNotApply: "whether the API server applies the annotation $2 of the namespace $1, " +
		"with which the answer would be no",
	admission.CriticalNeedsQuota: "GKE allows the PriorityClass $1 only where a ResourceQuota has it in its " +
		"scopeSelector, and the namespace $2 has none",
	fit.NamespaceNotInFile: "the annotations of the namespace $1, which this older snapshot lacks",

	injection.AddsContainers: "A webhook is taken to add $1, as in the pod $2",
	injection.AddsAnnotated:  "A webhook is taken to add $1, at the size that the annotations give",
	injection.Resizes:        "A VerticalPodAutoscaler is taken to set the requests, as in the pod $1",
	injection.SizeNotShown: "A webhook will probably add containers to ${objects}, since $2 has $1, and no running " +
		"pod shows their size.",
	injection.InvalidIfInjected: "With the containers that a webhook will probably add, the API server would refuse " +
		"the pods of ${objects}: $1.",
	injection.NoRoomIfInjected: "The answer is no if a webhook adds $1 to ${objects}, as large as in the pod $2. " +
		"That is not sure, so the figures here leave it out.",

	scheduler.LacksFeature:     "its kubelet does not declare the feature $1",
	scheduler.FeaturesNotKnown: "whether the nodes have the feature $1, which the pod needs",

	fit.RunsElsewhere: "${object} is counted as new, but one of that name runs in the namespace $1. " +
		"If you mean that one, give its namespace in the manifest or with -n.",
	rollout.UnknownStrategy: "${objects} is taken to keep all its old pods until the new ones run, " +
		"since its controller is not known.",
}
