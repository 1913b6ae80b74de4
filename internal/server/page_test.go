package server

import (
	"errors"
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
)

// pageRoutes has every view on, but for teams, until change says otherwise.
func pageRoutes(t testing.TB, s *state.State, change func(*Options)) http.Handler {
	snapshot := func() collector.Snapshot { return collector.Snapshot(figures.Scrape{Books: s.View().Books}.Seal()) }
	options := Options{
		Collector: collector.New(snapshot, collector.Options{}), Ready: s.Ready, Fit: s.View,
		Page:          PageOptions{View: s.View, Cluster: "prod", Nodes: true, Namespaces: true},
		TelemetryPath: "/metrics", MaxRequests: 1, Log: slog.New(slog.DiscardHandler),
	}
	if change != nil {
		change(&options)
	}
	routes, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return routes
}

// smallCluster has so many nodes of 4 cores and 8Gi, dealt among the pools, and one pod of 1 core on n0.
func smallCluster(nodes, pools int) *state.State {
	s := statetest.Watched(config.Config{}, time.Hour)
	for i := range nodes {
		putNode(s, i, i%pools)
	}
	_ = s.Put(kube.Pod, fixture.Pod("shop/secret-pod", "n0", "cpu=1 memory=1Gi", "memory=64Gi"))
	return s
}

func visit(routes http.Handler, address string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
	request.URL.Path, request.URL.RawQuery, _ = strings.Cut(address, "?")
	routes.ServeHTTP(response, request)
	return response
}

var tags = regexp.MustCompile(`(?s)<style>.*</style>|<[^>]*>`)

func wordsOf(response *httptest.ResponseRecorder) string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(response.Body.String(), " "))), " ")
}

func wantPage(t *testing.T, routes http.Handler, address string, status int, phrase string) {
	t.Helper()
	response := visit(routes, address)
	if words := wordsOf(response); response.Code != status || !strings.Contains(words, phrase) {
		t.Errorf("%s: want %d with %q, got %d with %s", address, status, phrase, response.Code, words)
	}
	if policy := response.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none';") {
		t.Errorf("%s has the policy %q", address, policy)
	}
}

func TestEveryAddressGetsAnAnswerOrItsCause(t *testing.T) {
	routes := pageRoutes(t, smallCluster(2, 2), nil)
	for _, c := range []struct {
		query  string
		status int
		phrase string
	}{
		{"", 200, "No node is known to be in danger, but 2 nodes cannot be judged."},
		{"search=&sort=&page=", 200, "n1"},
		{"search=+N1+", 200, "n1"},
		{"search=absent", 200, "No node matches “absent”."},
		{"page=99", 200, "n1"},
		{"node=n0", 200, "This node's danger is unknown"},
		{"view=namespaces&resource=cpu", 200, "shop 1 pod 12% 1"},
		{"view=fit", 200, "Give what one pod requests."},
		{"view=fit&cpu=2&memory=&replicas=3", 200, "Yes"},
		{"view=fit&cpu=2&replicas=4", 200, "No"},
		{"view=fit&cpu=lots", 400, `"lots"`},
		{"view=fit&memory=512", 400, "give a unit such as Mi or Gi"},
		{"view=fit&replicas=2", 400, "Give either a size"},
		{"node=n11", 404, `there is no node "n11"; did you mean n1?`},
		{"node=", 404, `there is no node ""`},
		{"group=p9", 404, `there is no group "p9" of nodes by pool`},
		{"view=teams", 404, "start the exporter with --team.label"},
		{"view=pods", 400, `view: "pods" is not one of`},
		{"resource=mem", 400, `resource: no node has "mem"`},
		{"basis=all", 400, `basis: "all" is not one of ["allocatable" "capacity"]`},
		{"by=node-label:secret", 400, `by: "node-label:secret" is not one of`},
		{"view=namespaces&sort=free", 400, `sort: "free" is not one of`},
		{"page=0", 400, `page: "0" is not a number from 1 up`},
		{"sort=name&sort=free", 400, "sort is given twice"},
		{"srot=name", 400, `unknown parameter "srot"`},
		{"search=%zz", 400, "invalid URL escape"},
		{"search=" + strings.Repeat("a", 1024), 400, "longer than the limit of 1024 bytes"},
	} {
		wantPage(t, routes, "/?"+c.query, c.status, c.phrase)
	}
}

func TestThePageNamesNothingThatTheSeriesDoNot(t *testing.T) {
	s := smallCluster(2, 2)
	everywhere := func(routes http.Handler) (all string) {
		for _, query := range []string{"", "search=n0", "node=n0", "node=n", "view=namespaces", "by=none", "view=fit&cpu=1"} {
			all += visit(routes, "/?"+query).Body.String()
		}
		return all
	}
	for name, c := range map[string]struct {
		change       func(*Options)
		shown, never string
	}{
		"by default":       {nil, "shop", "secret-pod"},
		"with pods' names": {func(o *Options) { o.Page.NodeView = s.NodeView }, "shop/secret-pod", "--web.enable-pod-names"},
		"without nodes":    {func(o *Options) { o.Page.Nodes, o.Fit = false, nil }, "p1", "n1"},
		"no namespaces":    {func(o *Options) { o.Page.Namespaces = false }, "n1", "shop"},
	} {
		all := regexp.MustCompile(`sha256-\S+`).ReplaceAllString(everywhere(pageRoutes(t, s, c.change)), "")
		if !strings.Contains(all, c.shown) || strings.Contains(all, c.never) {
			t.Errorf("%s, the pages should have %q and not %q", name, c.shown, c.never)
		}
	}
}

func TestThePageSaysWhatItCannotKnow(t *testing.T) {
	s := state.New(state.Options{
		Purposes: kube.ForUsage, MaxStaleness: time.Hour, Watch: &state.WatchOptions{Log: slog.New(slog.DiscardHandler)},
	}, config.Config{})
	routes := pageRoutes(t, s, nil)
	putNode(s, 0, 0)
	for _, address := range []string{"/", "/?node=n0", "/?view=fit&cpu=1"} {
		wantPage(t, routes, address, 200, "The cluster is not synced yet still reading the nodes for the first time")
	}
	for _, kind := range s.Kinds() {
		if !kind.Is(kube.NodeMetrics) {
			s.MarkSynced(kind)
		}
	}
	s.MarkFailed(kube.ResourceQuota, errors.New("refused"))
	wantPage(t, routes, "/", 200, "The source quotas is down: what rests on it is from 20")
	wantPage(t, routes, "/?node=n0", 200, "Not read, and so unknown: "+kube.NodeMetrics.Source+".")
}

// The test's clock starts at midnight on the first day of 2000.
func TestThePageHasTheTimeOfItsOldestData(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := smallCluster(2, 1)
		routes := pageRoutes(t, s, nil)
		renew := func(readings ...kube.Object) {
			for _, kind := range s.Kinds() {
				s.MarkSynced(kind)
			}
			_ = s.Replace(kube.NodeMetrics, func(visit func(kube.Object) error) error {
				for _, reading := range readings {
					_ = visit(reading)
				}
				return nil
			})
		}
		reading := func(node string, age time.Duration) kube.Object {
			return fixture.NodeMetrics(node, "cpu=1 memory=1Gi", time.Now().Add(-age))
		}
		time.Sleep(20 * time.Second)
		wantPage(t, routes, "/", 200, "Figures of 2000-01-01 00:00:00 UTC.")
		time.Sleep(100 * time.Second)
		renew(reading("n0", 15*time.Second), reading("n1", 45*time.Second))
		wantPage(t, routes, "/?node=n0", 200, "Figures of 2000-01-01 00:01:15 UTC.")
		renew(reading("n0", 5*time.Second), reading("n1", 5*time.Second))
		wantPage(t, routes, "/", 200, "Figures of 2000-01-01 00:01:55 UTC.")
		renew()
		wantPage(t, routes, "/", 200, "Figures of 2000-01-01 00:02:00 UTC.")
		time.Sleep(time.Second)
	})
}

func TestAClusterThatCannotBeReadIsTheHeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := smallCluster(2, 1)
		routes := pageRoutes(t, s, nil)
		wantHeadline := func(want string) {
			t.Helper()
			for _, address := range []string{"/", "/?node=n0", "/?view=namespaces", "/?view=fit&cpu=1"} {
				page := visit(routes, address).Body.String()
				if got := tags.ReplaceAllString(regexp.MustCompile(`<h1.*</h1>`).FindString(page), ""); got != want {
					t.Errorf("%s is headed %q, want %q", address, got, want)
				}
			}
		}
		time.Sleep(time.Minute)
		s.MarkSynced(kube.Node)
		s.MarkFailed(kube.Node, errors.New("later"))
		s.MarkFailed(kube.Pod, errors.New("cannot reach the API server: no route. Check the kubeconfig"))
		time.Sleep(4 * time.Minute)
		wantHeadline("The cluster has been unreadable for 5m, since 2000-01-01 00:00:00 UTC: cannot reach the API server: no route.")
		wantPage(t, routes, "/", 200, "As it was then: No node is known to be in danger")
		time.Sleep(3 * time.Hour)
		wantHeadline("The cluster has been unreadable for 3h5m, since 2000-01-01 00:00:00 UTC: cannot reach the API server: no route.")
		wantPage(t, routes, "/", 200, "No figure is shown")

		s.MarkSynced(kube.Node)
		s.MarkSynced(kube.Pod)
		if words := wordsOf(visit(routes, "/")); strings.Contains(words, "unreadable") {
			t.Errorf("once it is read again: %s", words)
		}
		time.Sleep(time.Second)
	})
}

var (
	nodeLink   = regexp.MustCompile(`class="name"><a href="\?node=(\w+)"`)
	groupLink  = regexp.MustCompile(`href="(\?[^"]*)">All \d+ nodes`)
	nextLink   = regexp.MustCompile(`href="(\?[^"]*)" rel="next"`)
	submatches = func(pattern *regexp.Regexp, page string) (found []string) {
		for _, match := range pattern.FindAllStringSubmatch(page, -1) {
			found = append(found, html.UnescapeString(match[1]))
		}
		return found
	}
)

func TestLinksLeadToEveryNodeOfALargeCluster(t *testing.T) {
	const nodes = 300
	for _, pools := range []int{1, 2, 50} {
		routes := pageRoutes(t, smallCluster(nodes, pools), nil)
		var seen []string
		for queue := []string{"?sort=name"}; len(queue) > 0; queue = queue[1:] {
			page := visit(routes, "/"+queue[0]).Body.String()
			listed := submatches(nodeLink, page)
			if len(listed) > 120 {
				t.Errorf("%s lists %d nodes", queue[0], len(listed))
			}
			seen = append(seen, listed...)
			queue = slices.Concat(queue, submatches(groupLink, page), submatches(nextLink, page))
		}
		if reached := len(slices.Compact(slices.Sorted(slices.Values(seen)))); reached != nodes {
			t.Errorf("in %d pools, links lead to %d of %d nodes", pools, reached, nodes)
		}
	}
}

func TestTheFormLeavesTheRemediesOfALargeClusterToTheCommand(t *testing.T) {
	const address = "/?view=fit&cpu=4&replicas=101"
	wantPage(t, pageRoutes(t, smallCluster(100, 1), nil), address, 200, "Add 2 nodes like n0 to the pool p0.")
	wantPage(t, pageRoutes(t, smallCluster(101, 1), nil), address, 200, "The fit command also says what would make room.")
}

func TestVisitorsCannotStarveAScrape(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const visitors, cost = 40, time.Second
		s := smallCluster(2, 1)
		routes := pageRoutes(t, s, func(o *Options) {
			o.Page.View = func() *state.View {
				time.Sleep(cost)
				return s.View()
			}
			o.Fit = o.Page.View
		})
		began := time.Now()
		var visits sync.WaitGroup
		for range visitors / 2 {
			visits.Go(func() { wantPage(t, routes, "/", 200, "n1") })
			visits.Go(func() {
				if answer := visit(routes, fitPath+"?cpu=1"); answer.Code != 200 {
					t.Errorf("a question got %d", answer.Code)
				}
			})
		}
		synctest.Wait()
		if scrape := visit(routes, "/metrics"); scrape.Code != 200 || time.Since(began) > 0 {
			t.Errorf("a scrape got %d after %s", scrape.Code, time.Since(began))
		}
		visits.Wait()
		// One at a time, with as long a rest after each.
		if took := time.Since(began); took != (2*visitors-1)*cost {
			t.Errorf("%d pages of %s each took %s", visitors, cost, took)
		}
		time.Sleep(cost)
	})
}

func FuzzAddress(f *testing.F) {
	for _, query := range []string{"", "node=n0", "by=zone&group=(none)&page=2", "view=fit&cpu=1&resource=a/b=1", "search=<script>"} {
		f.Add(query)
	}
	routes := pageRoutes(f, smallCluster(3, 2), nil)
	f.Fuzz(func(t *testing.T, query string) {
		response := visit(routes, "/?"+query)
		page := response.Body.String()
		if !slices.Contains([]int{200, 400, 404}, response.Code) || strings.Contains(page, "<script") || !strings.Contains(page, "</html>") {
			t.Errorf("got %d: %s", response.Code, wordsOf(response))
		}
	})
}
