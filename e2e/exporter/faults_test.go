//go:build e2e

package exporter

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

func bothDown(s series) error { return errors.Join(s.sourceIs(0, "nodes"), s.sourceIs(0, "pods")) }

func TestFaultsOnTheWayToTheAPIServer(t *testing.T) {
	t.Parallel()
	c := startSmallCluster(t, 3)
	proxy := startProxy(t, c.ControlPlane)
	exporters := []*exporter{serve(t, nil, proxy.Kubeconfig), serve(t, pagedLists, proxy.Kubeconfig)}
	recovered := func(t *testing.T) {
		t.Helper()
		for _, e := range exporters {
			e.equalsDump(t, c.ControlPlane)
		}
	}
	recovered(t)

	for _, test := range []struct {
		name  string
		fault fault
		cut   bool
	}{{"cut", drop, true}, {"silent", hang, false}, {"429", throttle, false}} {
		before := exporters[0].scrape(t).books()
		if proxy.set(test.fault); test.cut {
			proxy.Cut()
		}
		for _, e := range exporters {
			// A blip must resolve no alert, so the last books are still served.
			if during := e.until(t, bothDown).books(); !maps.Equal(during, before) {
				t.Errorf("%s: %d of %d series are served while cut off", test.name, len(during), len(before))
			}
		}
		c.deleteRunningPods(t, 2)
		c.churn(t, 5)
		proxy.set(nil)
		recovered(t)
	}
	wantText(t, exporters[0].Output(), "the server sent nothing for 4s", "answers 429 Too Many Requests")

	// From here only a new list can show what was deleted.
	proxy.set(testenv.ExpireWatches)
	proxy.Cut()
	c.deleteRunningPods(t, 3)
	c.Kubectl(t, "delete", "node", nodeName(0))
	for _, e := range exporters {
		e.until(t, sameBooksAsDump(t, c.ControlPlane))
	}
	proxy.set(nil)
	recovered(t)
}

func TestTheAPIServerKilledAndRestarted(t *testing.T) {
	t.Parallel()
	c := startSmallCluster(t, 4)
	e := serve(t, nil, c.Kubeconfig, "--max-staleness=3s")
	e.equalsDump(t, c.ControlPlane)

	c.APIServer.Kill()
	e.until(t, func(s series) error {
		return errors.Join(bothDown(s), s.books().lacks("capacity_"))
	})
	if err := e.ready(); err == nil {
		t.Error("it is ready with no books")
	}
	wantText(t, e.Output(), "cannot reach the API server")
	late := serve(t, nil, c.Kubeconfig)

	c.APIServer.Restart()
	c.WaitUntilReady(t)
	c.churn(t, 20)
	e.equalsDump(t, c.ControlPlane)
	late.equalsDump(t, c.ControlPlane)
}

func TestAccessWithdrawnAndGivenBack(t *testing.T) {
	t.Parallel()
	c := startSmallCluster(t, 5)
	kubeconfig := c.KubeconfigFor(t, grant(t, c.ControlPlane, "reader", readNodes))
	const advice = `grant the verb "list" on the resource "pods"`
	if once := testenv.Run(t, "", binary(t), "report", "--kubeconfig", kubeconfig); once.ExitCode != 2 || once.Stdout != "" {
		t.Errorf("report without pods: %+v", once)
	} else {
		wantText(t, once.Stderr, advice)
	}

	// Before the first sync there are no partial totals.
	e := serve(t, nil, kubeconfig, "--max-staleness=3s")
	testenv.Must(t, e.until(t, func(s series) error { return s.sourceIs(1, "nodes") }).without("capacity_exporter_").lacks("capacity_"))
	if e.ready() == nil {
		t.Error("it is ready without pods")
	}
	grant(t, c.ControlPlane, "reader", readNodes, readPods)
	e.equalsDump(t, c.ControlPlane)

	grant(t, c.ControlPlane, "reader", readNodes)
	e.until(t, func(s series) error {
		return errors.Join(s.sourceIs(0, "pods"), s.lacks("_requested"), s.lacks("_free"), s.has(110, "capacity_node_allocatable{", nodeName(0), `"pods"`))
	})
	wantText(t, fmt.Sprint(e.ready()), `on the resource "pods"`)
	c.deleteRunningPods(t, 3)
	grant(t, c.ControlPlane, "reader", readNodes, readPods)
	e.equalsDump(t, c.ControlPlane)
}

func TestARotatedToken(t *testing.T) {
	t.Parallel()
	c := startSmallCluster(t, 6)
	tokenFile := testenv.WriteFile(t, "token", grant(t, c.ControlPlane, "old", readNodes, readPods))
	e := serve(t, nil, testenv.WriteKubeconfig(t, c.Config.Host, c.Authority.CertFile, "tokenFile: "+tokenFile))
	e.equalsDump(t, c.ControlPlane)

	c.Kubectl(t, "delete", "serviceaccount", "old")
	e.until(t, bothDown)
	wantText(t, e.Output(), "refuses the credentials")
	c.deleteRunningPods(t, 3)
	testenv.Must(t, os.WriteFile(tokenFile, []byte(grant(t, c.ControlPlane, "new", readNodes, readPods)), 0o600))
	e.equalsDump(t, c.ControlPlane)
}
