package reservation

import (
	"regexp"
	"strconv"
)

// A rule is one way in which a provider configures its kubelets.
type rule struct {
	name string
	// from and until bound the Kubernetes 1.x minor versions that get the rule.
	// until is exclusive, and 0 while the rule is current.
	from, until int
	windows     bool
	// needsPods marks a rule that cannot be worked out without a pod count.
	needsPods bool
	// only, if set, narrows the nodes that the rule is for.
	only func(Node) bool
	// caveat is added to every prediction made with this rule.
	caveat   string
	eviction eviction
	// evictionBySize, if set, replaces eviction.
	evictionBySize func(machine) eviction
	reserve        func(machine) (kube, system Amounts)
}

// A machine is everything that rules compute from, some of which no Node shows.
type machine struct {
	capacity Amounts // as the kubelet reports it
	// pods is the count that memory is reserved for.
	pods          int64
	nominalMemory int64
	// capacityIsNominal says that capacity is a nominal size standing in for a reported one.
	capacityIsNominal bool
	osImage           string
	inference         Inference

	nominalDiskGiB, localSSDs  int64 // GKE
	sharedCore, imageStreaming bool  // GKE
}

// A split is what a rule or a kubelet holds back.
type split struct{ kube, system, eviction Amounts }

func (r *rule) split(m machine) split {
	kube, system := r.reserve(m)
	thresholds := r.eviction
	if r.evictionBySize != nil {
		thresholds = r.evictionBySize(m)
	}
	return split{kube: kube, system: system, eviction: thresholds.of(m.capacity)}
}

func (r *rule) covers(minor int) bool { return minor >= r.from && !r.retiredBy(minor) }

func (r *rule) retiredBy(minor int) bool { return r.until != 0 && minor >= r.until }

func (r *rule) isFor(node Node) bool {
	return r.windows == node.isWindows() && (r.only == nil || r.only(node))
}

// Only major and minor count: by semver, v1.28.0-aliyun.1 is earlier than 1.28.
var versionPattern = regexp.MustCompile(`^v?1\.(\d{1,4})($|[.+-])`)

func minorVersion(version string) (minor int, ok bool) {
	match := versionPattern.FindStringSubmatch(version)
	if match == nil {
		return 0, false
	}
	minor, err := strconv.Atoi(match[1])
	return minor, err == nil
}
