package kube

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// fill gives every text under a value the name of its own field, and every list and map an entry.
func fill(value reflect.Value, field string) {
	switch value.Kind() {
	case reflect.String:
		value.SetString("<" + field + ">")
	case reflect.Bool:
		value.SetBool(true)
	case reflect.Int32:
		value.SetInt(1)
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), field)
	case reflect.Slice:
		if value.Type().Elem().Kind() != reflect.Uint8 {
			value.Set(reflect.MakeSlice(value.Type(), 1, 1))
			fill(value.Index(0), field)
		}
	case reflect.Map:
		key, entry := reflect.New(value.Type().Key()).Elem(), reflect.New(value.Type().Elem()).Elem()
		fill(entry, field)
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(key, entry)
	case reflect.Struct:
		for i := range value.NumField() {
			if own := value.Type().Field(i); own.IsExported() && own.Type != reflect.TypeFor[metav1.TypeMeta]() {
				fill(value.Field(i), value.Type().Name()+"."+own.Name)
			}
		}
	}
}

// A text that is not listed here, or one that Kubernetes adds, must not reach a snapshot.
func TestTrimKeepsOnlyTheTextsThatWeRead(t *testing.T) {
	kept := map[string]bool{}
	for _, kind := range Kinds(ForEverything) {
		if kind.Resource == "" {
			continue // our own kinds have no field that we do not read
		}
		o := kind.New()
		fill(reflect.ValueOf(o).Elem(), "")
		if pod, ok := o.(*corev1.Pod); ok {
			// More is kept of a pod that waits.
			pod.Spec.NodeName, pod.Status.Conditions[0].Type = "", corev1.PodScheduled
		}
		trimmed := kind.Trim(o)
		if again := kind.Trim(trimmed); !reflect.DeepEqual(again, trimmed) {
			t.Errorf("a %s changes when it is trimmed again", kind.Name)
		}
		text, err := json.Marshal(trimmed)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`\\u003c([\w.]+)\\u003e`).FindAllSubmatch(text, -1) {
			kept[string(match[1])] = true
		}
	}
	want := []string{
		".Labels", // of a NodePool's template
		"CELDeviceSelector.Expression",
		"CSINodeDriver.Name",
		"CSIPersistentVolumeSource.Driver",
		"Condition.Reason",
		"Condition.Status",
		"Condition.Type",
		"Container.Name",
		"Container.RestartPolicy",
		"ContainerExtendedResourceRequest.ResourceName",
		"ContainerMetrics.Name",
		"ContainerPort.HostIP",
		"ContainerPort.Protocol",
		"ContainerResourceMetricSource.Container",
		"ContainerResourceMetricSource.Name",
		"ContainerRestartRule.Action",
		"ContainerStatus.Name",
		"CounterSet.Name",
		"CrossVersionObjectReference.APIVersion",
		"CrossVersionObjectReference.Kind",
		"CrossVersionObjectReference.Name",
		"Device.BindingConditions",
		"Device.BindingFailureConditions",
		"Device.Name",
		"Device.NodeName",
		"DeviceAttribute.StringValue",
		"DeviceAttribute.StringValues",
		"DeviceAttribute.VersionValue",
		"DeviceAttribute.VersionValues",
		"DeviceClassSpec.ExtendedResourceName",
		"DeviceConstraint.DistinctAttribute",
		"DeviceConstraint.MatchAttribute",
		"DeviceConstraint.Requests",
		"DeviceCounterConsumption.CompatibilityGroups",
		"DeviceCounterConsumption.CounterSet",
		"DeviceDerivedAttribute.Expression",
		"DeviceDerivedAttribute.Name",
		"DeviceRequest.Name",
		"DeviceRequestAllocationResult.Device",
		"DeviceRequestAllocationResult.Driver",
		"DeviceRequestAllocationResult.Pool",
		"DeviceSubRequest.AllocationMode",
		"DeviceSubRequest.DeviceClassName",
		"DeviceSubRequest.Name",
		"DeviceTaint.Effect",
		"DeviceTaint.Key",
		"DeviceTaint.Value",
		"DeviceToleration.Effect",
		"DeviceToleration.Key",
		"DeviceToleration.Operator",
		"DeviceToleration.Value",
		"ExactDeviceRequest.AllocationMode",
		"ExactDeviceRequest.DeviceClassName",
		"LabelSelector.MatchLabels",
		"LabelSelectorRequirement.Key",
		"LabelSelectorRequirement.Operator",
		"LabelSelectorRequirement.Values",
		"LimitRangeItem.Type",
		"MetricSpec.Type",
		"MetricTarget.Type",
		"NodeAllocatableMapping.CapacityKey",
		"NodeBudget.Duration",
		"NodeBudget.Nodes",
		"NodeBudget.Reasons",
		"NodeBudget.Schedule",
		"NodeCondition.Status",
		"NodeCondition.Type",
		"NodePoolDisruption.ConsolidateAfter",
		"NodePoolDisruption.ConsolidationPolicy",
		"NodeSelectorRequirement.Key",
		"NodeSelectorRequirement.Operator",
		"NodeSelectorRequirement.Values",
		"NodeStatus.DeclaredFeatures",
		"NodeSystemInfo.KubeletVersion",
		"NodeSystemInfo.OSImage",
		"NodeSystemInfo.OperatingSystem",
		"ObjectMeta.Labels",
		"ObjectMeta.Name",
		"ObjectMeta.Namespace",
		"ObjectMeta.UID",
		"ObjectReference.Name",
		"ObjectReference.Namespace",
		"ObjectReference.UID",
		"OwnerReference.APIVersion",
		"OwnerReference.Kind",
		"OwnerReference.Name",
		"PersistentVolumeClaimSpec.AccessModes",
		"PersistentVolumeClaimSpec.StorageClassName",
		"PersistentVolumeClaimSpec.VolumeAttributesClassName",
		"PersistentVolumeClaimSpec.VolumeMode",
		"PersistentVolumeClaimSpec.VolumeName",
		"PersistentVolumeClaimStatus.Phase",
		"PersistentVolumeSpec.AccessModes",
		"PersistentVolumeSpec.StorageClassName",
		"PersistentVolumeSpec.VolumeAttributesClassName",
		"PersistentVolumeSpec.VolumeMode",
		"PersistentVolumeStatus.Phase",
		"PodAffinityTerm.MatchLabelKeys",
		"PodAffinityTerm.MismatchLabelKeys",
		"PodAffinityTerm.Namespaces",
		"PodAffinityTerm.TopologyKey",
		"PodCondition.Message",
		"PodCondition.Reason",
		"PodCondition.Status",
		"PodDisruptionBudgetSpec.UnhealthyPodEvictionPolicy",
		"PodResourceClaim.Name",
		"PodResourceClaim.ResourceClaimName",
		"PodResourceClaim.ResourceClaimTemplateName",
		"PodResourceClaimStatus.Name",
		"PodResourceClaimStatus.ResourceClaimName",
		"PodSchedulingGate.Name",
		"PodSpec.NodeName", // of a template
		"PodSpec.NodeSelector",
		"PodSpec.PreemptionPolicy",
		"PodSpec.PriorityClassName",
		"PodSpec.RuntimeClassName", // of a template
		"PodSpec.SchedulerName",
		"PodStatus.NominatedNodeName",
		"PodStatus.Phase",
		"PriorityClass.PreemptionPolicy",
		"ResourceClaim.Name",
		"ResourceClaim.Request",
		"ResourceClaimConsumerReference.APIGroup",
		"ResourceClaimConsumerReference.Name",
		"ResourceClaimConsumerReference.Resource",
		"ResourceClaimConsumerReference.UID",
		"ResourceMetricSource.Name",
		"ResourcePool.Name",
		"ResourceQuotaSpec.Scopes",
		"ResourceSliceSpec.Driver",
		"ResourceSliceSpec.NodeName",
		"ResourceSliceSpec.PartitionTypeAttribute",
		"ResourceSliceSpec.SkipNodeOperations",
		"Scheduling.NodeSelector",
		"ScopedResourceSelectorRequirement.Operator",
		"ScopedResourceSelectorRequirement.ScopeName",
		"ScopedResourceSelectorRequirement.Values",
		"StorageClass.Provisioner",
		"StorageClass.VolumeBindingMode",
		"Taint.Effect",
		"Taint.Key",
		"Taint.Value",
		"Toleration.Effect",
		"Toleration.Key",
		"Toleration.Operator",
		"Toleration.Value",
		"TopologySelectorLabelRequirement.Key",
		"TopologySelectorLabelRequirement.Values",
		"TopologySpreadConstraint.MatchLabelKeys",
		"TopologySpreadConstraint.NodeAffinityPolicy",
		"TopologySpreadConstraint.NodeTaintsPolicy",
		"TopologySpreadConstraint.TopologyKey",
		"TopologySpreadConstraint.WhenUnsatisfiable",
		"Volume.Name",
		"VolumeAttachmentSource.PersistentVolumeName",
		"VolumeAttachmentSpec.Attacher",
		"VolumeAttachmentSpec.NodeName",
	}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(kept))); diff != "" {
		t.Error(diff)
	}
}

func TestHostPorts(t *testing.T) {
	container := &corev1.Container{
		Ports: []corev1.ContainerPort{
			{ContainerPort: 80},
			{ContainerPort: 53, HostPort: 53, Protocol: corev1.ProtocolUDP},
		},
	}
	for hostNetwork, want := range map[bool]string{false: "53/UDP ", true: "80/TCP 53/UDP "} {
		got := ""
		for _, port := range hostPorts(container, hostNetwork) {
			got += fmt.Sprintf("%d/%s ", port.HostPort, port.Protocol)
		}
		if got != want {
			t.Errorf("hostNetwork %t: got %q, want %q", hostNetwork, got, want)
		}
	}
}
