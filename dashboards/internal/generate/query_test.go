package main

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	grafanaprometheus "github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/prometheus/promql/parser"
	"k8s.io/client-go/rest"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/controller"
)

// catalogue is the labels of every metric that the exporter or the observer describes.
func catalogue(t *testing.T) map[string][]string {
	t.Helper()
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	observer, err := controller.New(t.Context(), &rest.Config{Host: server.URL}, nil, slog.New(slog.DiscardHandler))
	must(t, err)
	descriptions := make(chan *prometheus.Desc)
	go func() {
		defer close(descriptions)
		collector.New(nil, collector.Options{}).Describe(descriptions)
		observer.Describe(descriptions)
	}()
	metrics, fields := map[string][]string{}, regexp.MustCompile(`fqName: "(\w+)".*variableLabels: \{(.*)\}\}`)
	for description := range descriptions {
		match := fields.FindStringSubmatch(description.String())
		metrics[match[1]] = append(strings.Split(match[2], ","), "cluster", "__name__")
	}
	return metrics
}

// queriesOf is every panel's queries, by its title.
func queriesOf(model classicModel) map[string][]string {
	queries := map[string][]string{}
	for _, p := range panelsOf(model) {
		for _, target := range p.Targets {
			queries[*p.Title] = append(queries[*p.Title], target.(*grafanaprometheus.Dataquery).Expr)
		}
	}
	for _, v := range model.Templating.List {
		if v.Type != dashboard.VariableTypeQuery {
			continue
		}
		if query, isResult := strings.CutPrefix(*v.Query.String, "query_result"); isResult {
			queries["$"+v.Name] = []string{query}
		} else {
			selector := strings.TrimSuffix(strings.TrimPrefix(*v.Query.String, "label_values("), ", "+v.Name+")")
			queries["$"+v.Name] = []string{maxBy(v.Name, selector)}
		}
	}
	return queries
}

// eachSelector visits every selector with the aggregation nearest to it, or nil.
func eachSelector(
	t *testing.T,
	visit func(t *testing.T, title string, s *parser.VectorSelector, around *parser.AggregateExpr),
) {
	t.Helper()
	durations := strings.NewReplacer("$__range", "1h", "$__rate_interval", "1m")
	eachBoard(t, func(t *testing.T, model classicModel) {
		for title, queries := range queriesOf(model) {
			for _, query := range queries {
				expression, err := parser.NewParser(parser.Options{}).ParseExpr(durations.Replace(query))
				if err != nil {
					t.Fatalf("%s: %v in %s", title, err, query)
				}
				parser.Inspect(expression, func(node parser.Node, path []parser.Node) error {
					if s, ok := node.(*parser.VectorSelector); ok {
						visit(t, title, s, nearestAggregation(path))
					}
					return nil
				})
			}
		}
	})
}

func nearestAggregation(path []parser.Node) *parser.AggregateExpr {
	for _, node := range slices.Backward(path) {
		switch node := node.(type) {
		case *parser.AggregateExpr:
			return node
		case *parser.BinaryExpr:
			return nil
		}
	}
	return nil
}

func TestEveryMetricAndLabelIsInTheCatalogue(t *testing.T) {
	metrics := catalogue(t)
	eachSelector(t, func(t *testing.T, title string, s *parser.VectorSelector, around *parser.AggregateExpr) {
		name, isHistogram := strings.CutSuffix(s.Name, "_bucket")
		labels, exists := metrics[name]
		if !exists {
			t.Errorf("%s: there is no metric %s", title, s.Name)
			return
		}
		var used []string
		if around != nil {
			used = slices.Clone(around.Grouping)
		}
		for _, matcher := range s.LabelMatchers {
			used = append(used, matcher.Name)
		}
		for _, label := range used {
			if !slices.Contains(labels, label) && (!isHistogram || label != "le") {
				t.Errorf("%s: %s has no label %s", title, s.Name, label)
			}
		}
	})
}

func TestEverySeriesIsOfOneClusterAndCountedOnce(t *testing.T) {
	eachSelector(t, func(t *testing.T, title string, s *parser.VectorSelector, around *parser.AggregateExpr) {
		isOfFleet := strings.HasSuffix(t.Name(), fleetUID) || strings.HasSuffix(t.Name(), "fleet.json")
		if isOfFleet && (around == nil || !slices.Contains(around.Grouping, "cluster")) ||
			!isOfFleet && title != "$cluster" && !strings.Contains(s.String(), `cluster="${cluster:raw}"`) {
			t.Errorf("%s: %s mixes clusters", title, s)
		}
		isCounter := strings.HasSuffix(s.Name, "_total") || strings.HasSuffix(s.Name, "_bucket")
		if !isCounter && (around == nil || around.Without || around.Op != parser.MAX && around.Op != parser.MIN) {
			t.Errorf("%s: %s is used before replicas are merged", title, s)
		}
	})
}

// The query's last step joins every cell to the capped rows, so nothing gets past the cap.
func TestEveryTableIsCappedAndSaysSo(t *testing.T) {
	durations := strings.NewReplacer("$__range", "1h")
	eachBoard(t, func(t *testing.T, model classicModel) {
		for _, p := range panelsOf(model) {
			if p.Type != "table" {
				continue
			}
			query := durations.Replace(p.Targets[0].(*grafanaprometheus.Dataquery).Expr)
			expression, err := parser.NewParser(parser.Options{}).ParseExpr(query)
			must(t, err)
			join := expression.(*parser.BinaryExpr)
			top := join.RHS.(*parser.AggregateExpr).Expr.(*parser.AggregateExpr)
			isCapped := len(p.Targets) == 1 && join.Op == parser.MUL && top.Op == parser.TOPK && len(top.Grouping) == 0
			if !isCapped || !strings.HasSuffix(*p.Title, "at most "+top.Param.String()) {
				t.Errorf("%q has the rows %s", *p.Title, join.RHS)
			}
		}
	})
}

func TestVariablesEnterQueriesOnlyAsText(t *testing.T) {
	eachBoard(t, func(t *testing.T, model classicModel) {
		allowed := []string{"[$__range", "", "[$__rate_interval]", "", `$1"`, "", `"$1 · $2"`, "", "are $1 per", ""}
		for _, v := range model.Templating.List {
			if v.Multi != nil && *v.Multi {
				allowed = append(allowed, "=~`${"+v.Name+":regex}`", "")
			} else {
				allowed = append(allowed, "=`${"+v.Name+":raw}`", "")
			}
		}
		for title, queries := range queriesOf(model) {
			left := strings.NewReplacer(allowed...).Replace(strings.Join(queries, "\n"))
			if strings.Contains(left, "$") {
				t.Errorf("%s: a variable is undeclared, or quoted wrongly for its kind: %s", title, left)
			}
		}
	})
}
