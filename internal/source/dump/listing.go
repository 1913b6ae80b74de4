package dump

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

const twoPictures = "these are two pictures of one cluster, from different times: read one at a time"

// listing is what one run of kubectl wrote: a list at the top of a file, or a file's loose objects.
//
// Two listings overlap if they share a pod, or if both have the nodes and some pods of one namespace. Parts that
// were split by page, namespace or node do not. Parts that were chosen by labels may, and only the pods' ages tell
// those from two pictures: whatever a later picture adds is younger than all that the earlier one holds.
type listing struct {
	file                  string
	hasNodes, repeatsNode bool
	namespaces            map[string]bool

	// added has the creation times of the pods that no earlier listing held, and example names one of them.
	added   []int64
	example string
	// newest is the latest creation time of any pod. A pod with none counts as made at 0.
	newest int64
	// overlaps has the earlier listings that it overlaps, with the creation times of the pods that it shares.
	overlaps map[*listing][]int64
}

// addPod takes the listing that held the pod first, which may be this one.
func (l *listing) addPod(pod *metav1.ObjectMeta, first *listing) {
	created := kube.UnixSeconds(pod.CreationTimestamp)
	if l.namespaces == nil {
		l.namespaces = map[string]bool{}
	}
	l.namespaces[pod.Namespace], l.newest = true, max(l.newest, created)
	if first != l {
		l.overlap(first, created)
		return
	}
	if l.added == nil {
		l.example = qualifiedName(pod.Namespace, pod.Name)
	}
	l.added = append(l.added, created)
}

func (l *listing) overlap(earlier *listing, shared ...int64) {
	if l.overlaps == nil {
		l.overlaps = map[*listing][]int64{}
	}
	l.overlaps[earlier] = append(l.overlaps[earlier], shared...)
}

func (l *listing) finish() error {
	slices.Sort(l.added)
	var conflicts []string
	for earlier, shared := range l.overlaps {
		if l.isOfAnotherTime(earlier, shared) {
			conflicts = append(conflicts, earlier.file)
		}
	}
	l.namespaces, l.overlaps = nil, nil
	if len(conflicts) == 0 {
		return nil
	}
	return fmt.Errorf("it overlaps a list in %s, but each has pods that the other lacks, such as %s, so %s",
		slices.Min(conflicts), l.example, twoPictures)
}

func (l *listing) isOfAnotherTime(earlier *listing, shared []int64) bool {
	// If one holds all of the other, their sum is still a picture of one time.
	if len(l.added) == 0 || len(shared) == len(earlier.added) {
		return false
	}
	slices.Sort(shared)
	isNewer := l.added[0] >= earlier.newest
	isOlder := countBefore(earlier.added, l.newest) == countBefore(shared, l.newest)
	return isNewer || isOlder
}

func countBefore(sorted []int64, limit int64) int {
	count, _ := slices.BinarySearch(sorted, limit)
	return count
}
