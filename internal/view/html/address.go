package html

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// View is one of the pages. They share one path and differ in the query, so that a link works under any prefix.
type View string

// The views. NodeView is chosen by the parameter node, and the others by view.
const (
	NodesView      View = "nodes"
	NodeView       View = "node"
	NamespacesView View = "namespaces"
	TeamsView      View = "teams"
	FitView        View = "fit"
)

// pageSize keeps a page light whatever the size of the cluster.
const pageSize = 120

func (v View) parameters() []string {
	switch v {
	case NodeView:
		return []string{"node"}
	case NamespacesView, TeamsView:
		return []string{"view", "resource", "basis", "sort", "search", "page"}
	case FitView:
		return []string{"view", "cpu", "memory", "resource", "class", "namespace", "replicas"}
	}
	return []string{"view", "resource", "basis", "by", "group", "sort", "search", "page"}
}

// sorts lists the default first.
func (v View) sorts() []breakdown.Column {
	if v == NodesView {
		return []breakdown.Column{
			breakdown.Urgency, breakdown.Requested, breakdown.Usage, breakdown.Free, breakdown.Name,
		}
	}
	return []breakdown.Column{breakdown.Requested, breakdown.Usage, breakdown.Unused, breakdown.Cost, breakdown.Name}
}

func bases() []breakdown.Basis {
	return []breakdown.Basis{breakdown.OfAllocatable, breakdown.OfCapacity}
}

// Address is a visitor's choices, as the query of a URL holds them.
type Address struct {
	View View
	Node string
	breakdown.PageOptions

	query url.Values
}

// ParseAddress refuses what it would otherwise ignore. An empty value, as a form sends it, is one not given.
func ParseAddress(rawQuery string, site *Site) (*Address, error) {
	const maxQuery = 1024 // every link repeats it
	if len(rawQuery) > maxQuery {
		return nil, fmt.Errorf("the query is longer than the limit of %d bytes", maxQuery)
	}
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, err
	}
	a := &Address{View: NodeView, Node: query.Get("node"), query: query}
	if !query.Has("node") {
		a.View, err = choose(query, "view", []View{NodesView, NamespacesView, TeamsView, FitView})
		if err != nil {
			return nil, err
		}
	}
	if err := a.checkParameters(); err != nil {
		return nil, err
	}
	if a.View == NodeView || a.View == FitView {
		return a, nil
	}
	return a, a.parseOptions(site)
}

// trackingParameter matches what mail, chat and search add to a link that is shared.
var trackingParameter = regexp.MustCompile(`(?i)^(utm_|mc_|mkt_|_)|(clid|braid|shid)$|^(ref|ref_src|source|trk|si)$`)

func (a *Address) checkParameters() error {
	known := a.View.parameters()
	for _, name := range slices.Sorted(maps.Keys(a.query)) {
		value := strings.TrimSpace(a.query.Get(name))
		switch {
		case trackingParameter.MatchString(name):
			a.query.Del(name)
		case !slices.Contains(known, name):
			return fmt.Errorf("unknown parameter %q; this page has %s", name, strings.Join(known, ", "))
		case len(a.query[name]) > 1:
			return fmt.Errorf("%s is given twice", name)
		case value == "":
			a.query.Del(name)
		default:
			a.query.Set(name, value)
		}
	}
	return nil
}

func (a *Address) parseOptions(site *Site) (err error) {
	a.Resource = cmp.Or(amount.Resource(a.query.Get("resource")), amount.Memory)
	a.Search, a.Group, a.PageSize = a.query.Get("search"), a.query.Get("group"), pageSize
	a.Page, err = strconv.Atoi(cmp.Or(a.query.Get("page"), "1"))
	if err != nil || a.Page < 1 {
		return fmt.Errorf("page: %q is not a number from 1 up", a.query.Get("page"))
	}
	a.Basis, err = choose(a.query, "basis", bases())
	if err != nil {
		return err
	}
	a.Column, err = choose(a.query, "sort", a.View.sorts())
	if err != nil {
		return err
	}
	a.By, err = choose(a.query, "by", site.groupings(a.View))
	return err
}

// choose gives the first of the choices if the parameter has no value.
func choose[T ~string](query url.Values, name string, choices []T) (T, error) {
	value := cmp.Or(T(query.Get(name)), choices[0])
	if !slices.Contains(choices, value) {
		return "", fmt.Errorf("%s: %q is not one of %q", name, value, choices)
	}
	return value, nil
}

// FitParams is what the form asks, if anything.
func (a *Address) FitParams() (params fit.Params, asked bool) {
	params = fit.Params{
		CPU: a.Value("cpu"), Memory: a.Value("memory"), Resources: strings.Fields(a.Value("resource")),
		Class: a.Value("class"), Namespace: a.Value("namespace"), Replicas: a.Value("replicas"),
	}
	return params, len(a.query) > 1
}

// Value is a parameter as it was given.
func (a *Address) Value(name string) string { return a.query.Get(name) }

// With links to the first page of the same view, with one choice changed.
func (a *Address) With(name, value string) string {
	query := maps.Clone(a.query)
	query.Del("page")
	if name == "by" {
		query.Del("group")
	}
	query.Set(name, value)
	if value == "" {
		query.Del(name)
	}
	return "?" + query.Encode()
}

// WithPage links to another page of the same rows.
func (a *Address) WithPage(page int) string { return a.With("page", strconv.Itoa(page)) }

// HasSearch reports whether the view has rows to search.
func (a *Address) HasSearch() bool {
	return a.View != "" && slices.Contains(a.View.parameters(), "search")
}

// Kept is the choices that the search form must send again.
func (a *Address) Kept() url.Values {
	query := maps.Clone(a.query)
	query.Del("page")
	query.Del("search")
	return query
}

// linkTo links to another view, with the choices that it shares with this one.
func (a *Address) linkTo(view View) string {
	query := url.Values{}
	if view != NodesView {
		query.Set("view", string(view))
	}
	for _, name := range []string{"resource", "basis"} {
		if a.View != FitView && view != FitView && a.query.Has(name) {
			query.Set(name, a.query.Get(name))
		}
	}
	return "?" + query.Encode()
}
