package main

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// podOfDay requests one core of node a. It was made on a day of January or, for day 0, does not say when.
func podOfDay(namespace, name string, day int) string {
	created := "null"
	if day > 0 {
		created = fmt.Sprintf(`"2026-01-%02dT00:00:00Z"`, day)
	}
	return fmt.Sprintf(`{"kind":"Pod","metadata":{"namespace":%q,"name":%q,"creationTimestamp":%s},`+
		`"spec":{"nodeName":"a","containers":[{"resources":{"requests":{"cpu":"1"}}}]}}`, namespace, name, created)
}

func nodeSeenAt(heartbeat string) string {
	return `{"kind":"Node","metadata":{"name":"a"},"status":{"capacity":{"cpu":"4"},"allocatable":{"cpu":"4"},` +
		`"conditions":[{"type":"Ready","status":"True","lastHeartbeatTime":"` + heartbeat + `"}]}}`
}

func listOf(items ...string) string {
	return `{"kind":"List","items":[` + strings.Join(items, ",") + "]}\n"
}

func TestTwoPicturesOfOneClusterAreRefused(t *testing.T) {
	const node = kindlessNode
	agent, old, replacement := podOfDay("system", "agent", 1), podOfDay("x", "old", 2), podOfDay("x", "new", 30)
	snapshotOf := func(takenAt, node string) string {
		return listOf(`{"kind":"Snapshot","apiVersion":"capacity-exporter/v1",`+
			`"metadata":{"name":"snapshot","creationTimestamp":"`+takenAt+`"}}`, node)
	}
	for name, files := range map[string][2]string{
		"no times":              {listOf(node, podOfDay("x", "old", 0)), listOf(node, podOfDay("x", "new", 0))},
		"every pod replaced":    {listOf(node, old), listOf(node, replacement)},
		"only the pods twice":   {savedNodes + listOf(agent, old), listOf(agent, replacement)},
		"a namespace replaced":  {listOf(node, agent, old), listOf(node, agent, podOfDay("y", "new", 30))},
		"objects with no list":  {node + agent + old, node + agent + replacement},
		"heartbeats days apart": {nodeSeenAt("2026-01-02T00:00:00Z"), nodeSeenAt("2026-01-30T00:00:00Z")},
		"snapshots with no node in common": {
			snapshotOf("2026-01-02T00:00:00Z", node),
			snapshotOf("2026-01-30T00:00:00Z", strings.Replace(node, `"a"`, `"b"`, 1)),
		},
	} {
		t.Run(name, func(t *testing.T) {
			directory := saveDirectory(t, map[string]string{"1.json": files[0], "2.json": files[1]})
			for _, o := range []outcome{
				reportOnFiles(t, files[0], files[1]), reportOnFiles(t, files[1], files[0]),
				runProgram(t, "", "report --from-file "+directory), runProgram(t, "", "snapshot --from-file "+directory),
			} {
				if o.code != exitBadInput || !strings.Contains(o.stderr, "picture") {
					t.Errorf("exit %d with %q", o.code, o.stderr)
				}
			}
		})
	}
	appended := reportOnFiles(t, listOf(node, old)+listOf(node, replacement))
	wantFileRefused(t, appended, "such as x/new, so these are two pictures of one cluster")
}

func TestOnePictureMayBeSplitInAnyWay(t *testing.T) {
	const node = kindlessNode
	p, q, r := podOfDay("x", "p", 1), podOfDay("x", "q", 2), podOfDay("x", "r", 3)
	other := podOfDay("y", "other", 4)
	for name, files := range map[string][]string{
		"by kind":                        {listOf(node), listOf(p, q, r)},
		"in chunks":                      {listOf(node, p), listOf(q), listOf(r)},
		"by namespace, with the nodes":   {listOf(node, p, q), listOf(node, other)},
		"by labels that overlap":         {listOf(node), listOf(p, r), listOf(q, r)},
		"in chunks, each with the nodes": {listOf(node, p, r), listOf(node, q)},
		"a part beside the whole":        {listOf(node, p, q, r), listOf(node, q)},
		"a file for each pod as well":    {listOf(node, p, q, r), p, q, r},
		"over some minutes": {
			listOf(nodeSeenAt("2026-01-30T00:00:00Z"), p, q), listOf(nodeSeenAt("2026-01-30T00:10:00Z"), other),
		},
	} {
		t.Run(name, func(t *testing.T) {
			for range 2 {
				wantPhrases(t, reportOnFiles(t, files...).ok(t), `"allocatable": 4,`, `"requested": 3,`)
				slices.Reverse(files)
			}
		})
	}
}

func TestRandomPartsAddUpAndRandomPicturesDoNot(t *testing.T) {
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 0))
		podsFrom := func(prefix string, firstDay int) (pods []string) {
			for i := range 2 + random.IntN(10) {
				pods = append(pods, podOfDay(fmt.Sprint("n", random.IntN(3)), fmt.Sprint(prefix, i), firstDay+random.IntN(14)))
			}
			return pods
		}
		pods := podsFrom("old", 1)
		parts := []string{savedNodes}
		for chunk := range slices.Chunk(pods, 1+random.IntN(4)) {
			parts = append(parts, listOf(chunk...))
		}
		random.Shuffle(len(parts), reflect.Swapper(parts))
		wantPhrases(t, reportOnFiles(t, parts...).ok(t), fmt.Sprintf(`"requested": %d,`, len(pods)))

		survivors := pods[1+random.IntN(len(pods)-1):]
		pictures := []string{savedNodes, listOf(pods...), listOf(slices.Concat(survivors, podsFrom("new", 15))...)}
		random.Shuffle(len(pictures), reflect.Swapper(pictures))
		wantFileRefused(t, reportOnFiles(t, pictures...), "two pictures of one cluster")
	}
}
