//go:build e2e

package alerts_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func TestTheExampleRoutesGroupsAndInhibits(t *testing.T) {
	// Each alert's labels, and where it ends: at a receiver, or muted.
	fates := map[string]string{
		"alertname=CapacityNodeMemoryPressure severity=critical cluster=east pool=a node=n1":            "page",
		"alertname=CapacityNodeMemoryNearEviction severity=warning cluster=east pool=a node=n1":         "muted",
		"alertname=CapacityNodeMemoryLimitsOvercommitted severity=warning cluster=east pool=a node=n1":  "muted",
		"alertname=CapacityNodeMemoryNearEviction severity=warning cluster=east pool=a node=n2":         "ticket",
		"alertname=CapacityNodeMemoryNearEviction severity=warning cluster=east pool=a node=n3":         "ticket",
		"alertname=CapacityNodeMemoryNearEviction severity=warning cluster=west pool=a node=n1":         "ticket",
		"alertname=CapacityNodeCPULimitsOvercommitted severity=info cluster=east pool=a node=n1":        "discard",
		"alertname=CapacityPoolRequestsNearlyFull severity=warning pool=a resource=cpu":                 "ticket",
		"alertname=CapacityPoolCannotLoseNode severity=warning pool=a resource=cpu":                     "muted",
		"alertname=CapacityPoolCannotLoseNode severity=warning pool=a resource=memory":                  "ticket",
		"alertname=CapacityPoolCannotLoseNode severity=warning pool=b resource=cpu":                     "ticket",
		"alertname=CapacityExporterStale severity=warning cluster=east source=pods":                     "ticket",
		"alertname=CapacityExporterWithoutUsage severity=info cluster=east source=pod_metrics":          "muted",
		"alertname=CapacityExporterStaleInfo severity=info cluster=west source=kubelet_configz":         "discard",
		"alertname=CapacityExporterStaleInfo severity=info cluster=east source=quotas":                  "muted",
		"alertname=CapacityNodeDiskPressure severity=warning cluster=east pool=a node=n1":               "ticket",
		"alertname=CapacityNodeMemoryLimitsOvercommitted severity=warning cluster=east pool=a node=n2":  "ticket",
		"alertname=CapacityNodeMemoryLimitsOvercommittedInfo severity=info cluster=east pool=a node=n2": "muted",
		"alertname=CapacityNodeMemoryLimitsOvercommittedInfo severity=info cluster=east pool=a node=n3": "discard",
		"alertname=CapacityPoolRequestsNearlyFullInfo severity=info pool=b resource=cpu":                "discard",
		"alertname=CapacityExporterWithoutUsage severity=info cluster=west source=pod_metrics":          "discard",
	}
	alertmanager := startAlertmanager(t)
	expectFates(t, alertmanager, fates)
	expect(t, "who hears of pressure", alertmanager.await(t, "firing", "CapacityNodeMemoryPressure", 1).Receiver, "page")
	for _, grouped := range alertmanager.await(t, "firing", "CapacityNodeMemoryNearEviction", 2).Alerts {
		expect(t, "the cluster of a grouped alert", grouped.Labels["cluster"], "east")
	}
}

// kube-prometheus-stack mutes an alert for a graver one of the same name and namespace. Most of ours have no namespace.
func TestTheStacksInhibitRulesMuteNoPoolForAnother(t *testing.T) {
	const stack = `route: {receiver: ticket}
receivers:
  - name: ticket
inhibit_rules:
  - {source_matchers: [severity=critical], target_matchers: [severity=~warning|info], equal: [namespace, alertname]}
  - {source_matchers: [severity=warning], target_matchers: [severity=info], equal: [namespace, alertname]}
`
	fates := map[string]string{"alertname=Other severity=warning pool=a": "ticket", "alertname=Other severity=info pool=b": "muted"}
	rules := regexp.MustCompile(`(?s)- alert: (\w+).*?severity: (\w+)`).FindAllStringSubmatch(shipped(t, "alerts/rules.yaml"), -1)
	for i, rule := range rules {
		fates[fmt.Sprintf("alertname=%s severity=%s pool=p%d", rule[1], rule[2], i)] = "ticket"
	}
	expect(t, "whether the rules were found", len(rules) > 20, true)
	expectFates(t, startAlertmanagerWith(t, stack), fates)
}

// expectFates raises an alert for each set of labels, and waits until each has ended where it should.
func expectFates(t *testing.T, alertmanager *alertmanager, fates map[string]string) {
	var alerts []alert
	var want []string
	for _, labels := range slices.Sorted(maps.Keys(fates)) {
		alerts = append(alerts, alert{Labels: fixture.Pairs(labels), Annotations: map[string]string{"id": labels}})
		want = append(want, labels+": "+fates[labels])
	}
	url := "http://" + alertmanager.address + "/api/v2/alerts"
	body, err := json.Marshal(alerts)
	testenv.Must(t, err)
	response, err := http.Post(url, "application/json", bytes.NewReader(body))
	testenv.Must(t, err)
	testenv.Must(t, response.Body.Close())
	expect(t, "the status", response.StatusCode, http.StatusOK)

	awaitSet(t, want, func() ([]string, error) { return fatesAt(url) })
}

func fatesAt(url string) (fates []string, err error) {
	body, err := testenv.Get(url)
	if err != nil {
		return nil, err
	}
	var held []struct {
		Annotations map[string]string
		Receivers   []struct{ Name string }
		Status      struct{ InhibitedBy []string }
	}
	if err := json.Unmarshal([]byte(body), &held); err != nil {
		return nil, err
	}
	for _, alert := range held {
		fate := alert.Receivers[0].Name
		if len(alert.Status.InhibitedBy) > 0 {
			fate = "muted"
		}
		fates = append(fates, alert.Annotations["id"]+": "+fate)
	}
	return fates, nil
}
