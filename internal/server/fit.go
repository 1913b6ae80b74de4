package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
)

const (
	fitPath = "/api/v1/fit"
	// An answer has an entry for each node, so only a few are held at once.
	maxFitRequests = 4
	// In a larger cluster the search for remedies takes seconds, which scrapes may need.
	mostNodesForRemedies = 100
)

var fitParameters = []string{"cpu", "memory", "resource", "class", "namespace", "replicas", "scale-up"}

func newFitHandler(view func() *state.View, work *pacer) http.Handler {
	if view == nil {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			writeError(
				w,
				http.StatusNotFound,
				errors.New("this route is off: start the exporter with --web.enable-fit"),
			)
		})
	}
	return limitConcurrency(maxFitRequests, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The answer is sent after its turn, so that a slow reader keeps nobody waiting.
		var body bytes.Buffer
		var err error
		answered := work.run(r.Context(), func() {
			var answer *fit.Answer
			if answer, err = answerQuery(r.Context(), view(), r.URL.RawQuery); err == nil {
				err = data.WriteJSON(&body, data.FitOf(answer))
			}
		})
		switch {
		case !answered:
		case errors.Is(err, fit.ErrUnknown):
			writeError(w, http.StatusServiceUnavailable, err)
		case err != nil:
			writeError(w, http.StatusBadRequest, err)
		default:
			setJSONHeaders(w)
			_, _ = w.Write(body.Bytes())
		}
	}))
}

func setJSONHeaders(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
}

func writeError(w http.ResponseWriter, status int, err error) {
	setJSONHeaders(w)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": err.Error()})
}

func answerQuery(ctx context.Context, view *state.View, rawQuery string) (*fit.Answer, error) {
	query, err := parseFitQuery(rawQuery)
	if err != nil {
		return nil, err
	}
	scaleUp, err := strconv.ParseBool(cmp.Or(query.Get("scale-up"), "true"))
	if err != nil {
		return nil, fmt.Errorf("scale-up: %q is neither true nor false", query.Get("scale-up"))
	}
	question, err := questionOf(view, fit.Params{
		CPU: query.Get("cpu"), Memory: query.Get("memory"), Resources: query["resource"], Class: query.Get("class"),
		Namespace: query.Get("namespace"), Replicas: query.Get("replicas"), NoScaleUp: !scaleUp,
	})
	if errors.Is(err, fit.ErrNoForm) || errors.Is(err, fit.ErrSeveralForms) {
		return nil, errors.New("give either class=POOL/CLASS, or a size such as cpu=500m&memory=1Gi")
	}
	if err != nil {
		return nil, err
	}
	return fit.Ask(ctx, view, question)
}

// questionOf reads the API's parameters, or the page's form.
func questionOf(view *state.View, params fit.Params) (*fit.Question, error) {
	question, err := fit.ParseQuestion(params, view.Config.ResourcePools)
	if err != nil {
		return nil, err
	}
	// Memory with no unit would get a false yes, and a program would not read a warning.
	if question.MissingUnits.MemoryBytes > 0 {
		return nil, fmt.Errorf("memory: %q is under 1Mi: give a unit such as Mi or Gi", params.Memory)
	}
	question.OnlyTheseNodes = !view.FromFile
	question.NoRemedies = len(view.Books.Nodes) > mostNodesForRemedies
	return question, nil
}

// parseFitQuery refuses what it would otherwise ignore: a misspelt size must not be answered as none.
func parseFitQuery(rawQuery string) (url.Values, error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch {
		case !slices.Contains(fitParameters, name):
			return nil, fmt.Errorf(
				"unknown parameter %q; the parameters are %s",
				name,
				strings.Join(fitParameters, ", "),
			)
		case len(query[name]) > 1 && name != "resource":
			return nil, fmt.Errorf("%s is given twice", name)
		case query.Get(name) == "":
			return nil, fmt.Errorf("%s is empty", name)
		}
	}
	return query, nil
}
