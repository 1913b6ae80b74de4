package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/common/version"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/view/html"
)

const (
	// frontPageHolders is how many namespaces or teams the front page shows.
	frontPageHolders = 8
	// maxPageRequests bounds the pages that are held in memory for slow readers.
	maxPageRequests = 16
)

// PageOptions says what the page at / draws.
type PageOptions struct {
	View func() *state.View
	// NodeView is a view with one node's pods. While it is nil the page names no pod.
	NodeView func(node string) *state.View
	Cluster  string
	// Live says that the cluster is watched, so that an open page refreshes itself.
	Live bool
	// Nodes, Namespaces and Teams allow their names, as their series do.
	Nodes, Namespaces, Teams bool
	GroupLabels              []string
}

type pageHandler struct {
	PageOptions
	site  *html.Site
	ready func() error
	turns *pacer
	log   *slog.Logger
}

// refusal is a request that has no answer, with the status to give it.
type refusal struct {
	status int
	cause  error
}

func (r *refusal) Error() string { return r.cause.Error() }

func newPageHandler(options Options, work *pacer) http.Handler {
	page := options.Page
	site := &html.Site{
		Cluster: page.Cluster, Version: version.Version, MetricsPath: options.TelemetryPath,
		GroupLabels: page.GroupLabels, Live: page.Live,
		Views: map[html.View]bool{
			html.NodesView: true, html.NodeView: page.Nodes, html.NamespacesView: page.Namespaces,
			html.TeamsView: page.Teams, html.FitView: options.Fit != nil,
		},
	}
	return &pageHandler{PageOptions: page, site: site, ready: options.Ready, turns: work, log: options.Log}
}

func (h *pageHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The page is sent after its turn, so that a slow reader keeps nobody waiting.
	var body bytes.Buffer
	var status int
	var err error
	drawn := h.turns.run(r.Context(), func() {
		var page html.Page
		page, status = h.answer(r.Context(), r.URL.RawQuery)
		err = html.Write(&body, page)
	})
	if !drawn {
		return
	}
	if err != nil {
		h.log.Error("Cannot draw the page", "err", err)
		http.Error(w, "Cannot draw the page: the exporter's log has the cause.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", h.site.Policy()+"; frame-ancestors 'none'")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(body.Bytes())
}

func (h *pageHandler) answer(ctx context.Context, rawQuery string) (html.Page, int) {
	frame := &html.Frame{Site: h.site, Address: &html.Address{}, Now: time.Now()}
	page, err := h.page(ctx, frame, rawQuery)
	if err == nil {
		if form, isForm := page.(*html.FitPage); isForm && form.Fault != "" {
			return page, http.StatusBadRequest
		}
		return page, http.StatusOK
	}
	status := http.StatusBadRequest
	if refused, ok := errors.AsType[*refusal](err); ok {
		status = refused.status
	}
	return &html.Problem{Frame: frame, Title: http.StatusText(status), Cause: err.Error()}, status
}

func (h *pageHandler) page(ctx context.Context, frame *html.Frame, rawQuery string) (html.Page, error) {
	address, err := html.ParseAddress(rawQuery, h.site)
	if err != nil {
		return nil, err
	}
	if !h.site.Has(address.View) {
		return nil, &refusal{http.StatusNotFound, fmt.Errorf("this page is off: %s", whyOff(address.View))}
	}
	frame.Address = address
	view := h.viewFor(address)
	frame.Provenance = breakdown.ProvenanceOf(view)
	if !view.FromFile && (!view.Books.Known.Nodes || !view.Books.Known.Pods) {
		// A 200, because probes have always been able to use / to see that the exporter is alive.
		return h.notReady(frame), nil
	}
	switch address.View {
	case html.NodeView:
		return h.nodePage(frame, view)
	case html.FitView:
		return h.fitPage(ctx, frame, view), nil
	case html.NamespacesView, html.TeamsView:
		holders, err := breakdown.NewPage(view, address.PageOptions)
		return clusterOf(frame, view).WithHolders(holders), err
	}
	return h.frontPage(frame, view)
}

func whyOff(view html.View) string {
	switch view {
	case html.NodeView:
		return "the exporter runs with --no-collector.node"
	case html.NamespacesView:
		return "the exporter runs with --no-collector.namespace"
	case html.TeamsView:
		return "start the exporter with --team.label"
	}
	return "start the exporter with --web.enable-fit"
}

func (h *pageHandler) viewFor(address *html.Address) *state.View {
	if address.View == html.NodeView && h.NodeView != nil {
		return h.NodeView(address.Node)
	}
	return h.View()
}

// notReady gives the cause that /-/ready gives.
func (h *pageHandler) notReady(frame *html.Frame) html.Page {
	problem := &html.Problem{Frame: frame, Title: "The cluster is not synced yet", Waiting: true}
	if frame.Outage != nil {
		problem.Title = "The cluster cannot be read"
	}
	if err := h.ready(); err != nil {
		problem.Cause = err.Error()
	}
	return problem
}

func clusterOf(frame *html.Frame, view *state.View) *html.Cluster {
	summary := breakdown.Summarize(view, frame.Address.Basis)
	return &html.Cluster{Frame: frame, Summary: summary, Resources: breakdown.Resources(view)}
}

func (h *pageHandler) frontPage(frame *html.Frame, view *state.View) (html.Page, error) {
	options := frame.Address.PageOptions
	options.OmitNodes = !h.Nodes
	nodes, err := breakdown.NewPage(view, options)
	if errors.Is(err, breakdown.ErrNoGroup) {
		return nil, &refusal{http.StatusNotFound, err}
	}
	if err != nil {
		return nil, err
	}
	page := clusterOf(frame, view).WithNodes(nodes)
	if (h.Teams || h.Namespaces) && options.Group == "" && options.Search == "" {
		options.By, options.Column = breakdown.ByNamespace, breakdown.Requested
		options.Page, options.PageSize = 1, frontPageHolders
		if h.Teams {
			options.By = breakdown.ByTeam
		}
		page.Holders, err = breakdown.NewPage(view, options)
	}
	return page, err
}

func (h *pageHandler) nodePage(frame *html.Frame, view *state.View) (html.Page, error) {
	node, err := diagnosis.New(view, frame.Address.Node)
	if err != nil {
		return nil, &refusal{http.StatusNotFound, err}
	}
	page := &html.NodePage{Frame: frame, Node: node, NamesPods: h.NodeView != nil}
	if !page.NamesPods {
		node.HidePods()
	}
	return page, nil
}

// fitPage keeps the form on a page with a fault, so that what was typed can be mended.
func (h *pageHandler) fitPage(ctx context.Context, frame *html.Frame, view *state.View) html.Page {
	page := &html.FitPage{Frame: frame, Disguise: h.disguise(view)}
	for _, class := range view.Config.ResourcePools.For("").Classes() {
		page.Classes = append(page.Classes, class.ID())
	}
	params, asked := frame.Address.FitParams()
	if !asked {
		return page
	}
	question, err := questionOf(view, params)
	if err == nil {
		page.Answer, err = fit.Ask(ctx, view, question)
		if cores := question.MissingUnits.Cores; cores > 0 {
			page.Hint = fmt.Sprintf("%d is that many whole cores: did you mean %[1]dm?", cores)
		}
	}
	switch {
	case errors.Is(err, fit.ErrNoForm), errors.Is(err, fit.ErrSeveralForms):
		page.Fault = "Give either a size, such as 500m of CPU and 1Gi of memory, or a class."
	case err != nil:
		page.Fault = err.Error()
	}
	return page
}

// disguise leaves any word but the name of a node or a pod that /metrics and the flags do not give away.
func (h *pageHandler) disguise(view *state.View) func(word string) string {
	pods := sync.OnceValue(func() sets.Set[string] {
		names := sets.New[string]()
		for _, onNode := range view.Pods {
			for _, pod := range onNode {
				names.Insert(pod.Namespace + "/" + pod.Name)
			}
		}
		return names
	})
	return func(word string) string {
		switch {
		case !h.Nodes && view.Books.Node(word) != nil:
			return "one of today's nodes"
		case h.NodeView == nil && strings.Contains(word, "/") && pods().Has(word):
			return "a pod of " + path.Dir(word)
		}
		return word
	}
}
