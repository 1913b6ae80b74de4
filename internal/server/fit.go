package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/resourcepool"
)

const (
	fitPath = "/api/v1/fit"
	// An answer has an entry for each node, so only a few are held at once.
	maxFitRequests = 4
)

var fitParameters = []string{"cpu", "memory", "resource", "class", "namespace", "replicas"}

type fitHandler struct {
	snapshot func() collector.Snapshot
	turns    chan struct{}
}

func newFitHandler(snapshot func() collector.Snapshot) http.Handler {
	if snapshot == nil {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			writeError(w, http.StatusNotFound, errors.New("this route is off: start the exporter with --web.enable-fit"))
		})
	}
	return &fitHandler{snapshot: snapshot, turns: make(chan struct{}, maxFitRequests)}
}

func (h *fitHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case h.turns <- struct{}{}:
		defer func() { <-h.turns }()
	case <-r.Context().Done():
		return
	}
	snapshot := h.snapshot()
	workload, err := workloadOf(r.URL.RawQuery, snapshot.Headroom.Pools)
	var answer *fit.Answer
	if err == nil {
		answer, err = snapshot.Headroom.Place(snapshot.Books, workload)
	}
	switch {
	case errors.Is(err, fit.ErrUnknown):
		writeError(w, http.StatusServiceUnavailable, err)
	case err != nil:
		writeError(w, http.StatusBadRequest, err)
	default:
		answer.Example = snapshot.Example
		setJSONHeaders(w)
		_ = answer.WriteJSON(impatientWriter{w, http.NewResponseController(w)})
	}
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

func workloadOf(rawQuery string, pools resourcepool.Pools) (fit.Workload, error) {
	query, err := parseFitQuery(rawQuery)
	if err != nil {
		return fit.Workload{}, err
	}
	w, namespace := fit.Workload{}, query.Get("namespace")
	if w.Replicas, err = strconv.ParseInt(cmp.Or(query.Get("replicas"), "1"), 10, 32); err != nil || w.Replicas < 1 {
		return w, fmt.Errorf("replicas: %q is not a count of 1 or more", query.Get("replicas"))
	}
	if namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		return w, fmt.Errorf("namespace: %q is not the name of a namespace", namespace)
	}
	if sized := query.Has("cpu") || query.Has("memory") || query.Has("resource"); sized == query.Has("class") {
		return w, errors.New("give either class=POOL/CLASS, or a size such as cpu=500m&memory=1Gi")
	} else if sized {
		w.Pod, err = sizedPod(query, cmp.Or(namespace, corev1.NamespaceDefault))
		return w, err
	}
	class, err := pools.Find(query.Get("class"))
	if err != nil {
		return w, fmt.Errorf("class: %w", err)
	}
	w.Kind, w.Name, w.Pod, w.Autoscaled = "Class", class.ID(), class.Pod(), class.Autoscaled
	// In another namespace the pod would escape its pool's quota.
	if w.Pod.Namespace = cmp.Or(w.Pod.Namespace, namespace); namespace != "" && namespace != w.Pod.Namespace {
		return w, fmt.Errorf("namespace: the pods of the resource pool %s run in %s", class.Pool.Name, w.Pod.Namespace)
	}
	return w, nil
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
			return nil, fmt.Errorf("unknown parameter %q; the parameters are %s", name, strings.Join(fitParameters, ", "))
		case len(query[name]) > 1 && name != "resource":
			return nil, fmt.Errorf("%s is given twice", name)
		case query.Get(name) == "":
			return nil, fmt.Errorf("%s is empty", name)
		}
	}
	return query, nil
}

func sizedPod(query url.Values, namespace string) (*corev1.Pod, error) {
	var size fit.Size
	for _, name := range []string{"cpu", "memory"} {
		if !query.Has(name) {
			continue
		}
		if err := size.Set(name, query.Get(name)); err != nil {
			// Some causes name the resource already.
			return nil, fmt.Errorf("%s: %s", name, strings.TrimPrefix(err.Error(), name+": "))
		}
	}
	// The command warns of this, but a program would not read a warning.
	if bytes, _ := amount.Memory.Parse(query.Get("memory")); bytes > 0 && bytes < 1<<20 {
		return nil, fmt.Errorf("memory: %q is under 1Mi: give a unit such as Mi or Gi", query.Get("memory"))
	}
	for _, request := range query["resource"] {
		name, quantity, paired := strings.Cut(request, "=")
		if !paired {
			return nil, fmt.Errorf("resource: %q is not NAME=QUANTITY, such as nvidia.com/gpu=1", request)
		}
		if err := size.Set(name, quantity); err != nil {
			return nil, fmt.Errorf("resource: %w", err)
		}
	}
	return size.Pod(namespace), nil
}
