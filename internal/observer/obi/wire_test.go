package obi_test

import (
	"bytes"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/obi"
)

func text(number protowire.Number, value string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), value))
}

func integer(number protowire.Number, value uint64) string {
	return string(protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), value))
}

// The numbers are those of pkg/proto/observiability.proto in github.com/kube-arbiter/arbiter,
// at 7dfe0263c705 and v0.1.0.
func TestFieldNumbersAreArbiters(t *testing.T) {
	info := map[string]*obi.CapabilityInfo{
		"cpu": {MetricUnit: "m", Description: "use", Aggregation: []string{"max", "min"}},
	}
	infoEntry := text(1, "cpu") + text(2, text(1, "m")+text(2, "use")+text(3, "max")+text(3, "min"))
	for name, c := range map[string]struct {
		message proto.Message
		wire    string
	}{
		"names": {
			&obi.GetPluginNameResponse{Names: []string{"a", "b"}, Attr: map[string]string{"k": "v"}},
			text(1, "a") + text(1, "b") + text(2, text(1, "k")+text(2, "v")),
		},
		"the first generation's one name": {
			&obi.GetPluginNameResponse{Names: []string{"metric-server"}}, "\x0a\x0dmetric-server",
		},
		"capabilities": {
			&obi.PluginCapabilitiesResponse{
				Capabilities: map[string]*obi.PluginCapability{"prometheus": {Capability: info}},
			},
			text(1, text(1, "prometheus")+text(2, text(1, infoEntry))),
		},
		"the first generation's capabilities": {&obi.PluginCapabilitiesResponse{MetricInfo: info}, text(2, infoEntry)},
		"request": {
			&obi.GetMetricsRequest{
				ResourceNames: []string{"web"}, Namespace: "shop", MetricName: "cpu", Aggregation: []string{"max"},
				Query: "up", StartTime: 1700000000000, EndTime: 1700000015000,
				Kind: "Pod", Unit: "m", Source: "prometheus",
			},
			text(1, "web") + text(2, "shop") + text(3, "cpu") + text(4, "max") + text(5, "up") +
				integer(6, 1700000000000) + integer(7, 1700000015000) +
				text(8, "Pod") + text(9, "m") + text(10, "prometheus"),
		},
		"reply": {
			&obi.GetMetricsResponse{ResourceName: "web", Namespace: "shop", Unit: "m", Source: "prometheus",
				Records: []*obi.GetMetricsResponseRecord{{Timestamp: 1700000015000, Value: "250.000"}}},
			text(1, "web") + text(2, "shop") + text(3, "m") +
				text(4, integer(1, 1700000015000)+text(2, "250.000")) + text(5, "prometheus"),
		},
	} {
		got, err := proto.MarshalOptions{Deterministic: true}.Marshal(c.message)
		if err != nil || !bytes.Equal(got, []byte(c.wire)) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.wire)
		}
	}
}

func TestMethodNamesAreArbiters(t *testing.T) {
	var got []string
	for _, method := range obi.Server_ServiceDesc.Methods {
		got = append(got, "/"+obi.Server_ServiceDesc.ServiceName+"/"+method.MethodName)
	}
	want := []string{
		"/obi.v1.Server/GetPluginNames",
		"/obi.v1.Server/GetPluginName",
		"/obi.v1.Server/PluginCapabilities",
		"/obi.v1.Server/GetMetrics",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
