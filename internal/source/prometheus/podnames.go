package prometheus

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
)

// cAdvisor does not say whose a pod is, so a pod that is gone is known by the name that its controller gave it.
// These are the parts of such names. The random ones have no vowels, which keeps "web" from taking "web-api".
const (
	randomPart = `[bcdfghjklmnpqrstvwxz24-9]{5}`
	// A hash never starts with 2 or 3, as the minute in a CronJob's names does.
	templateHash = `(?:[bcdfghjklmnpqrstvwxz4-9][bcdfghjklmnpqrstvwxz24-9]{5,9}|[bcdf4-9]{5})`
	ordinal      = `[0-9]{1,4}`
	// maxGeneratedPrefix is where the API server cuts a name short, to make room for the random part.
	maxGeneratedPrefix = 58
)

// namePattern matches the names that are a literal stem and then a suffix, which is a regular expression.
type namePattern struct{ stem, suffix string }

// generatedNames is the pattern of the names that a workload's controller gives its pods.
func generatedNames(w history.Workload) namePattern {
	switch w.Kind {
	case "Pod":
		return namePattern{stem: w.Name}
	case "StatefulSet":
		return namePattern{w.Name, "-" + ordinal}
	case "Deployment", "Rollout":
		return withRandomPart(w.Name, "-"+templateHash, len("-1234567890"))
	case "CronJob":
		return withRandomPart(w.Name, "-[0-9]{8,10}(?:-"+ordinal+")?", len("-1234567890"))
	case "Job":
		return withRandomPart(w.Name, "(?:-"+ordinal+")?", 0)
	case "DeploymentConfig":
		return withRandomPart(w.Name, "-"+ordinal, len("-1234"))
	case "DaemonSet", "ReplicaSet", "ReplicationController":
		return withRandomPart(w.Name, "", 0)
	}
	// Operators follow one of Kubernetes' two ways.
	return namePattern{w.Name, "-(?:" + ordinal + "|" + randomPart + ")"}
}

// withRandomPart is the pattern of NAME, then a middle of at most middleLength characters, then -RANDOM.
func withRandomPart(name, middle string, middleLength int) namePattern {
	whole, room := middle+"-"+randomPart, maxGeneratedPrefix-len(name)
	switch {
	case room <= 0:
		return namePattern{name[:maxGeneratedPrefix], randomPart}
	case room <= middleLength:
		cut := fmt.Sprintf("-[-bcdfghjklmnpqrstvwxz0-9]{%d}%s", room-1, randomPart)
		return namePattern{name, "(?:" + whole + "|" + cut + ")"}
	}
	return namePattern{name, whole}
}

// target is a workload with the names of its pods, past and present.
type target struct {
	history.Workload
	patterns []namePattern
	result   *history.History
}

// targetsOf gives each workload its patterns. A pod that its workload's pattern misses is asked for by name. So are
// all the pods of workloads whose names cannot be told apart, for one must not be advised from the other's past.
func targetsOf(workloads []history.Workload, results []history.History) []target {
	type claim struct {
		namespace string
		pattern   namePattern
	}
	claims := map[claim]int{}
	for _, w := range workloads {
		claims[claim{w.Namespace, generatedNames(w)}]++
	}
	suffixes := map[string]*regexp.Regexp{}
	targets := make([]target, len(workloads))
	for i, w := range workloads {
		pattern := generatedNames(w)
		if suffixes[pattern.suffix] == nil {
			suffixes[pattern.suffix] = regexp.MustCompile("^" + pattern.suffix + "$")
		}
		t := target{Workload: w, result: &results[i]}
		isOwn := claims[claim{w.Namespace, pattern}] == 1
		if isOwn {
			t.patterns = append(t.patterns, pattern)
		}
		for _, pod := range w.Pods {
			suffix, hasStem := strings.CutPrefix(pod, pattern.stem)
			if !isOwn || !hasStem || !suffixes[pattern.suffix].MatchString(suffix) {
				t.patterns = append(t.patterns, namePattern{stem: pod})
			}
		}
		targets[i] = t
	}
	return targets
}

// podMatcher tells the pods of several workloads apart with one regular expression, which has a group for each
// suffix. Prometheus labels a series with what the groups captured, such as "/web/", and so with its pattern.
type podMatcher struct {
	regexp, replacement string
	suffixes            []string
}

func newPodMatcher(targets []target) podMatcher {
	stems := map[string][]string{}
	for _, t := range targets {
		for _, pattern := range t.patterns {
			stems[pattern.suffix] = append(stems[pattern.suffix], regexp.QuoteMeta(pattern.stem))
		}
	}
	// The empty suffix sorts first, so a pod that is named in full wins over a pattern.
	suffixes := slices.Sorted(maps.Keys(stems))
	var alternatives, groups []string
	for i, suffix := range suffixes {
		alternatives = append(alternatives, "("+strings.Join(stems[suffix], "|")+")"+suffix)
		groups = append(groups, fmt.Sprintf("${%d}", i+1))
	}
	return podMatcher{strings.Join(alternatives, "|"), strings.Join(groups, "/"), suffixes}
}

// label is what the replacement makes of a name that has this pattern.
func (m podMatcher) label(pattern namePattern) string {
	groups := make([]string, len(m.suffixes))
	groups[slices.Index(m.suffixes, pattern.suffix)] = pattern.stem
	return strings.Join(groups, "/")
}
