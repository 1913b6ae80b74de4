package prometheus

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/obi"
)

func TestPoints(t *testing.T) {
	for _, c := range []struct {
		width, step int64
		want        string
	}{
		{15, 5, "5 to 15 by 5s"}, {17, 5, "2 to 17 by 5s"}, {15, 60, "15 to 15 by 1m0s"},
		{0, 5, "0 to 0 by 5s"}, {86400, 5, "120 to 86400 by 2m0s"},
	} {
		r := points(time.Unix(0, 0), time.Unix(c.width, 0), time.Duration(c.step)*time.Second)
		if got := fmt.Sprintf("%d to %d by %s", r.Start.Unix(), r.End.Unix(), r.Step); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAggregateSkipsWhatIsNotFinite(t *testing.T) {
	var series []model.SamplePair
	for i, value := range []float64{math.NaN(), -4, -1, math.Inf(1), -7} {
		series = append(series, model.SamplePair{Timestamp: model.Time(i), Value: model.SampleValue(value)})
	}
	for aggregation, want := range map[string]model.SamplePair{
		"avg": {Timestamp: 9, Value: -4},
		"max": {Timestamp: 2, Value: -1},
		"min": {Timestamp: 4, Value: -7},
	} {
		if got := aggregate(series, aggregation, 9); got != want {
			t.Errorf("%s: got %v, want %v", aggregation, got, want)
		}
		if got := aggregate(series[:1], aggregation, 9); !math.IsNaN(float64(got.Value)) {
			t.Errorf("%s of NaN: got %v", aggregation, got)
		}
	}
}

func TestAnOversizedAnswerIsRefused(t *testing.T) {
	server := httptest.NewServer(
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat(" ", 5<<20)) }),
	)
	defer server.Close()
	s, err := New(server.URL, "", time.Second)
	if err != nil {
		t.Fatal(err)
	}
	_, err = s.Read(t.Context(), &obi.GetMetricsRequest{Query: "up"}, "avg")
	if status.Code(err) != codes.ResourceExhausted {
		t.Errorf("got %v", err)
	}
}

func TestAPartialOrMalformedAnswerIsNoReading(t *testing.T) {
	const seven = `{"metric":{},"values":[[1,"7"]]}`
	for notesAndSeries, want := range map[[2]string]string{
		{`"warnings":["PromQL info: metric might not be a counter"],`, seven}: "7.000000",
		{`"isPartial":true,`, seven}:                                          "",
		{"", "null"}:                                                          "",
		{"", `{"metric":{},"values":[[1]]}`}:                                  "",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"status":"success",%s"data":{"resultType":"matrix","result":[%s]}}`, notesAndSeries[0], notesAndSeries[1])
		}))
		defer server.Close()
		s, err := New(server.URL, "", time.Second)
		if err != nil {
			t.Fatal(err)
		}
		reading, err := s.Read(t.Context(), &obi.GetMetricsRequest{Query: "up", Kind: "Node"}, "avg")
		if reading.Value != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q, %v", notesAndSeries, reading.Value, err)
		}
	}
}
