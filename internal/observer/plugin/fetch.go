package plugin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/indicant"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/obi"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/query"
)

// Plugin is one name on a socket.
type Plugin struct {
	Language query.Language
	socket   *socket
	offers   map[string]*obi.CapabilityInfo
	// needsTarget is set for Arbiter's metrics-server plugin, which crashes on a call with no target.
	needsTarget bool
}

// Fetch makes one call and returns the reply's last record. Calls marked slow share a
// quarter of the socket's slots, so that queries that hang cannot starve those that answer.
func (p *Plugin) Fetch(ctx context.Context, request *obi.GetMetricsRequest, slow bool) indicant.Reading {
	if p.needsTarget && len(request.GetResourceNames()) == 0 {
		fault := indicant.Faultf(indicant.EmptyResult, "%s needs a Node or Pod as the target", request.GetSource())
		return indicant.Reading{Fault: fault}
	}
	limits := []*semaphore.Weighted{p.socket.slots}
	if slow {
		limits = []*semaphore.Weighted{p.socket.slowSlots, p.socket.slots}
	}
	for _, limit := range limits {
		if limit.Acquire(ctx, 1) != nil {
			fault := indicant.Faultf(indicant.PluginBusy, "no call to the plugin could start within the interval")
			return indicant.Reading{Fault: fault}
		}
		defer limit.Release(1)
	}
	ctx, cancel := context.WithTimeout(ctx, p.socket.timeout)
	defer cancel()
	reply, err := p.socket.client.GetMetrics(ctx, request)
	if err != nil {
		return indicant.Reading{Fault: p.explain(request, status.Convert(err))}
	}
	var last *obi.GetMetricsResponseRecord
	if records := reply.GetRecords(); len(records) > 0 {
		last = records[len(records)-1]
	}
	if last.GetValue() == "" {
		// Arbiter's plugins answer an unknown aggregation this way too.
		empty := indicant.Faultf(indicant.EmptyResult, "the plugin returned no value")
		return indicant.Reading{Fault: cmp.Or(p.checkAggregation(request), empty)}
	}
	return indicant.Reading{
		Record: indicant.Record{
			Timestamp: cmp.Or(last.GetTimestamp(), request.GetEndTime()),
			Value:     last.GetValue(),
		},
		Unit:       cmp.Or(reply.GetUnit(), request.GetUnit()),
		TargetItem: reply.GetResourceName(),
	}
}

func (p *Plugin) explain(request *obi.GetMetricsRequest, failure *status.Status) *indicant.Fault {
	reason := indicant.FetchFailed
	switch failure.Code() {
	case codes.Unavailable:
		reason = indicant.PluginUnavailable
	case codes.DeadlineExceeded:
		return indicant.Faultf(indicant.Timeout, "the plugin did not answer in time")
	case codes.NotFound:
		reason = indicant.EmptyResult
	case codes.ResourceExhausted:
		reason = indicant.ResultTooLarge
	case codes.InvalidArgument:
		if fault := p.checkAggregation(request); fault != nil {
			return fault
		}
	}
	return &indicant.Fault{Reason: reason, Message: failure.Message()}
}

// checkAggregation returns a fault if the plugin advertises aggregations and the requested one is not among them.
func (p *Plugin) checkAggregation(request *obi.GetMetricsRequest) *indicant.Fault {
	offered := p.offers[request.GetMetricName()].GetAggregation()
	if len(offered) == 0 {
		for _, offer := range p.offers {
			offered = append(offered, offer.GetAggregation()...)
		}
	}
	wanted := request.GetAggregation()
	if len(wanted) == 0 || wanted[0] == "" || len(offered) == 0 || slices.Contains(offered, wanted[0]) {
		return nil
	}
	return indicant.Faultf(indicant.UnsupportedAggregation, "aggregation %q is not one of %s",
		wanted[0], strings.Join(slices.Compact(slices.Sorted(slices.Values(offered))), ", "))
}
