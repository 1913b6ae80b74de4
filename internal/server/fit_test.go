package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// fitRoute answers for two empty nodes of 4 cores and 8Gi.
func fitRoute(t testing.TB, lost ...kube.Kind) http.Handler {
	t.Helper()
	configuration := statetest.Config(t, `resourcePools:
- {name: shared, default: true, classes: [{name: huge, cpu: 64, memory: 1Gi, autoscaled: true}]}
- {name: team, namespace: ns, quota: {cpu: 2}, classes: [{name: a, cpu: 500m, memory: 1Gi}]}`)
	s := statetest.Watched(configuration, -time.Second)
	putNode(s, 0, 0)
	putNode(s, 1, 0)
	for _, kind := range lost {
		s.MarkFailed(kind, errors.New("refused"))
	}
	return newFitHandler(s.View, newPacer())
}

// askFit gives the status, and then the cause or "FITS of WANTED, LIMIT: VERDICT".
func askFit(t *testing.T, route http.Handler, query string) string {
	t.Helper()
	request, response := httptest.NewRequest(http.MethodGet, fitPath, nil), httptest.NewRecorder()
	request.URL.RawQuery = query
	route.ServeHTTP(response, request)
	var body struct {
		Fits, Wanted              int64
		LimitedBy, Verdict, Error string
	}
	if err := json.Unmarshal(
		response.Body.Bytes(),
		&body,
	); err != nil ||
		response.Header().Get("Content-Type") != "application/json" {
		t.Fatalf("%q: %v, %v in %s", query, err, response.Header(), response.Body)
	}
	if body.Error != "" {
		return fmt.Sprint(response.Code, " ", body.Error)
	}
	return fmt.Sprintf("%d %d of %d, %s: %s", response.Code, body.Fits, body.Wanted, body.LimitedBy, body.Verdict)
}

func fitQueries() map[string]string {
	return map[string]string{
		"cpu=1500m&memory=1Gi":            "200 4 of 1, cpu: enough",
		"memory=3Gi&replicas=5":           "200 4 of 5, memory: too_few",
		"cpu=1&resource=nvidia.com/gpu=1": "200 0 of 1, nvidia.com/gpu: too_few",
		"class=team/a":                    "200 4 of 1, quota: enough",
		"class=team%2Fa&namespace=ns":     "200 4 of 1, quota: enough",
		"class=shared":                    "200 0 of 1, cpu: cannot_tell",

		"":                   "400 give either class=POOL/CLASS, or a size",
		"class=team/a&cpu=1": "400 give either class=POOL/CLASS, or a size",
		"cpu=lots":           `400 cpu: "lots" is not a quantity`,
		"memory=1GB":         `400 memory: "1GB" is not a quantity`,
		"memory=4":           `400 memory: "4" is under 1Mi`,
		"cpu=-1":             "400 cpu: -1 is negative",
		"cpu=1e-999999999":   "400 cpu: the exponent",
		strings.Repeat("resource=a.io/b=1&", 1000): "400 resource: it is given more than the limit of 32",

		"cpu=1&memory=":              "400 memory is empty",
		"cpu=1&cpu=2":                "400 cpu is given twice",
		"cpu=1&resource=cpu=2":       "400 resource: cpu is given twice",
		"cpu=1&mem=1Gi":              `400 unknown parameter "mem"; the parameters are cpu, memory,`,
		"cpu=%zz":                    "400 invalid URL escape",
		"resource=nvidia.com/gpu":    `400 resource: "nvidia.com/gpu" is not NAME=QUANTITY`,
		"resource=gpu=1":             `400 resource: "gpu" is not a resource`,
		"cpu=1&replicas=0":           `400 replicas: "0" is not a count`,
		"cpu=1&replicas=9999999999":  `400 replicas: "9999999999" is not a count`,
		"cpu=1&namespace=A":          `400 namespace: "A" is not the name of a namespace`,
		"class=team/z":               `400 class: there is no class "team/z"; the classes are shared/huge, team/a`,
		"class=team/a&namespace=own": "400 namespace: the pods of the resource pool team run in ns",
	}
}

func TestFitAnswersOrGivesTheCause(t *testing.T) {
	route := fitRoute(t)
	for query, want := range fitQueries() {
		if got := askFit(t, route, query); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %q, want %q", query, got, want)
		}
	}
}

func TestFitLeavesRemediesToTheCommandInALargeCluster(t *testing.T) {
	for nodes, wantsRemedies := range map[int]bool{mostNodesForRemedies: true, mostNodesForRemedies + 1: false} {
		s := statetest.Watched(statetest.Config(t, ""), -time.Second)
		for i := range nodes {
			putNode(s, i, 0)
		}
		answer, err := answerQuery(t.Context(), s.View(), "cpu=5")
		if err != nil {
			t.Fatal(err)
		}
		namesTheCommand := strings.Contains(strings.Join(words.Notes(answer.Findings), " "), "The fit command")
		if len(answer.Remedies) > 0 != wantsRemedies || namesTheCommand == wantsRemedies {
			t.Errorf("%d nodes: remedies %v, notes %q", nodes, answer.Remedies, words.Notes(answer.Findings))
		}
	}
}

func TestFitSaysWhyItCannotAnswer(t *testing.T) {
	for want, route := range map[string]http.Handler{
		"404 this route is off: start the exporter with --web.enable-fit": newFitHandler(nil, newPacer()),
		"503 the cluster's nodes and pods are not known":                  fitRoute(t, kube.Pod),
	} {
		if got := askFit(t, route, "cpu=1"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzFitQuery(f *testing.F) {
	for query := range fitQueries() {
		f.Add(query)
	}
	route := fitRoute(f)
	f.Fuzz(func(t *testing.T, query string) {
		if got := askFit(t, route, query); !strings.HasPrefix(got, "200 ") && !strings.HasPrefix(got, "400 ") {
			t.Errorf("%q: %s", query, got)
		}
	})
}
