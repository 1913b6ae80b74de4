package prometheus

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
)

// reply is the body of an answer to a query. Prometheus' own client does not serve here: it drops isPartial, and reads
// a missing result as an empty one, and a missing value as 0.
type reply struct {
	Status, ErrorType, Error string
	// Thanos and remote read report a store that did not answer in Warnings, and VictoriaMetrics in IsPartial.
	Warnings  []string
	IsPartial bool
	Data      struct {
		ResultType string
		Result     []replySeries
	}
}

// replySeries has a Value in a vector, and Values or Histograms in a matrix.
type replySeries struct {
	Metric     model.Metric
	Value      *point
	Values     []point
	Histograms []model.SampleHistogramPair
}

// point is a pair of a time and a value, of which neither may be missing.
type point model.SamplePair

func (p *point) UnmarshalJSON(data []byte) error {
	var pair []json.RawMessage
	if err := json.Unmarshal(data, &pair); err != nil || len(pair) != 2 {
		return errors.New("a point is not a time and a value")
	}
	return cmp.Or(p.Timestamp.UnmarshalJSON(pair[0]), p.Value.UnmarshalJSON(pair[1]))
}

// serverError is an answer that says that the query failed.
type serverError struct {
	status int
	// kind is Prometheus' errorType, and is empty for the answer of anything else, such as a proxy.
	kind, detail string
}

func (e *serverError) Error() string {
	detail := strings.Join(strings.Fields(e.detail), " ")
	switch {
	case e.kind != "":
		return fmt.Sprintf("%.40s: %.300s", e.kind, detail)
	case detail == "" && (e.status == http.StatusUnauthorized || e.status == http.StatusForbidden):
		detail = "the server wants other credentials, or another tenant"
	}
	return fmt.Sprintf("HTTP %d: %.300s", e.status, cmp.Or(detail, http.StatusText(e.status)))
}

var (
	errNotTheAPI = errors.New(
		"the answer is not that of Prometheus' API: is this its base URL, with no login page before it?")
	errMalformed = errors.New("the answer is malformed")
	errPartial   = errors.New("the answer may be partial")
)

// decodeReply fails unless the answer is a whole result of the wanted type. Of a vector it makes series of one point.
func decodeReply(status int, body []byte, want model.ValueType) (model.Matrix, error) {
	var r reply
	err := json.Unmarshal(body, &r)
	// Thanos passes on as a warning what Prometheus calls an info, such as that a metric might not be a counter.
	warnings := slices.DeleteFunc(r.Warnings, func(text string) bool { return strings.HasPrefix(text, "PromQL info:") })
	switch {
	case r.Status == "error":
		return nil, &serverError{status, r.ErrorType, r.Error}
	case status != http.StatusOK:
		return nil, &serverError{status: status, detail: string(body)}
	case r.Status != "success":
		return nil, errNotTheAPI
	case err != nil:
		return nil, fmt.Errorf("%w: %.200s", errMalformed, err.Error())
	case len(warnings) > 0:
		return nil, fmt.Errorf("%w, for it came with a warning: %.500s", errPartial, strings.Join(warnings, "; "))
	case r.IsPartial:
		return nil, fmt.Errorf("%w, for the server marks it isPartial", errPartial)
	case r.Data.ResultType != want.String() || r.Data.Result == nil:
		return nil, fmt.Errorf("%w: it holds no %s", errMalformed, want)
	}
	matrix := make(model.Matrix, len(r.Data.Result))
	for i, series := range r.Data.Result {
		matrix[i] = series.stream()
		if series.Metric == nil || len(matrix[i].Values)+len(matrix[i].Histograms) == 0 {
			return nil, fmt.Errorf("%w: a series lacks its labels or its values", errMalformed)
		}
	}
	return matrix, nil
}

func (s replySeries) stream() *model.SampleStream {
	stream := &model.SampleStream{Metric: s.Metric, Histograms: s.Histograms}
	for _, p := range s.Values {
		stream.Values = append(stream.Values, model.SamplePair(p))
	}
	if s.Value != nil {
		stream.Values = append(stream.Values, model.SamplePair(*s.Value))
	}
	return stream
}
