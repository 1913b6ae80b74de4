// Package prometheus answers a request with a range query. It imports source, obi, indicant
// and the shared Prometheus client, and never holds Kubernetes credentials.
package prometheus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/indicant"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/obi"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/source"
	promclient "github.com/capacity-exporter/capacity-exporter/internal/source/prometheus"
)

// maxPoints bounds the work for a wide window, by widening the step.
const maxPoints = 720

// Source queries one Prometheus.
type Source struct {
	client *promclient.Client
	step   time.Duration
}

// New makes a Source. httpConfigFile, which may be empty, holds Prometheus' http_config.
func New(address, httpConfigFile string, step time.Duration) (*Source, error) {
	client, err := promclient.NewClient(promclient.Options{URL: address, HTTPConfigFile: httpConfigFile})
	if err != nil {
		return nil, err
	}
	if step < time.Millisecond {
		return nil, fmt.Errorf("the step is %s and must be at least 1ms", step)
	}
	return &Source{client: client, step: step.Truncate(time.Millisecond)}, nil
}

// Describe offers the aggregations over a window's points.
func (*Source) Describe() source.Description {
	return source.Description{Aggregations: []string{"avg", "max", "min"}, QueryLanguage: obi.PromQL}
}

// Read aggregates the result's first series for a Node or Pod. For anything else it returns every series, as JSON.
func (s *Source) Read(ctx context.Context, request *obi.GetMetricsRequest, aggregation string) (source.Reading, error) {
	if strings.TrimSpace(request.GetQuery()) == "" {
		return source.Reading{}, status.Error(codes.InvalidArgument, "the query is empty")
	}
	if request.GetEndTime() < request.GetStartTime() {
		return source.Reading{}, status.Error(codes.InvalidArgument, "the window ends before it starts")
	}
	window := points(time.UnixMilli(request.GetStartTime()), time.UnixMilli(request.GetEndTime()), s.step)
	matrix, err := s.client.QueryRange(ctx, request.GetQuery(), window)
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return source.Reading{}, status.Errorf(codes.ResourceExhausted, "Prometheus' answer is over %d bytes",
			tooLarge.Limit)
	}
	if err != nil {
		return source.Reading{}, status.Errorf(codes.Unknown, "query Prometheus: %v", err)
	}
	if len(matrix) == 0 {
		return source.Reading{}, status.Error(codes.NotFound, "the query matched no series")
	}
	if len(matrix[0].Values) == 0 && len(matrix[0].Histograms) > 0 {
		return source.Reading{}, status.Error(codes.InvalidArgument, "the query gives histograms, not numbers")
	}

	reading := source.Reading{Timestamp: request.GetEndTime(), Unit: request.GetUnit()}
	hasTarget := request.GetKind() == indicant.KindNode || request.GetKind() == indicant.KindPod
	if !hasTarget && slices.ContainsFunc(matrix, hasFinitePoint) {
		encoded, err := json.Marshal(matrix)
		reading.Value = string(encoded)
		return reading, err
	}
	point := aggregate(matrix[0].Values, aggregation, model.Time(request.GetEndTime()))
	reading.Timestamp = int64(point.Timestamp)
	reading.Value = strconv.FormatFloat(float64(point.Value), 'f', 6, 64)
	return reading, nil
}

// points counts steps back from the window's end, so that the newest moment counts, and
// leaves out its start, which was the end of the window before.
func points(start, end time.Time, step time.Duration) promclient.Range {
	width := end.Sub(start)
	step = max(step, (width/maxPoints + time.Millisecond - 1).Truncate(time.Millisecond))
	return promclient.Range{Start: end.Add(-max(width-1, 0) / step * step), End: end, Step: step}
}

// aggregate reduces the finite points to one, or to NaN if there are none.
func aggregate(series []model.SamplePair, aggregation string, end model.Time) model.SamplePair {
	result, count := model.SamplePair{Timestamp: end, Value: model.SampleValue(math.NaN())}, 0
	for _, point := range series {
		if !finite(point) {
			continue
		}
		count++
		switch {
		case aggregation == "avg" && count == 1:
			result.Value = point.Value
		case aggregation == "avg":
			result.Value += (point.Value - result.Value) / model.SampleValue(count)
		case count == 1,
			aggregation == "max" && point.Value >= result.Value,
			aggregation == "min" && point.Value <= result.Value:
			result = point
		}
	}
	return result
}

func hasFinitePoint(series *model.SampleStream) bool {
	return slices.ContainsFunc(series.Values, finite)
}

func finite(point model.SamplePair) bool {
	return !math.IsNaN(float64(point.Value)) && !math.IsInf(float64(point.Value), 0)
}
