package fit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/config/resourcepool"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Params is a question as people write it, in flags or in a URL. Empty text is a parameter that was not given.
type Params struct {
	// A pod is given in one of four forms. The first is its sizes, with which go its tolerations, priority and pool.
	CPU, Memory, PriorityClass, Pool string
	Resources, Tolerations           []string
	// The second is a manifest. It is read only once the other parameters have been checked.
	ReadManifest func() (*Manifest, error)
	// Upgrade is nil unless it was given. A manifest then replaces whatever of it runs.
	Upgrade *bool
	// The third is a Pending pod.
	Pod string
	// The fourth is a class, or all of a user's.
	Class, User string
	// Pending asks instead about every pod that waits for a node, which AskPending answers.
	Pending bool

	Replicas, Namespace string
	NoScaleUp           bool
	// DefaultNamespace stands in for "default". Unlike Namespace, it yields to the one that a pod or class names.
	DefaultNamespace string
}

// Question is what should fit. It is checked without a cluster, so that a slip costs no wait.
type Question struct {
	Workloads []Workload
	// pool, if it is set, is the only one that a pod of some sizes may use.
	pool string
	// User is set for a question about each of a user's classes, which AskEach answers.
	User         string
	MissingUnits MissingUnits
	// Upgrade says that the workloads replace those of their names.
	Upgrade bool
	// NoRemedies leaves out the search for remedies, which takes seconds in a large cluster.
	NoRemedies bool
	// NoScaleUp asks about today's nodes alone.
	NoScaleUp bool
	// OnlyTheseNodes says that whoever asks has chosen the view's nodes, and means no others.
	OnlyTheseNodes bool

	// upgradesIfPresent sets Upgrade if the cluster has one of the workloads. Otherwise there is no rollout to follow.
	upgradesIfPresent bool
	// namespace is one that was typed, and that no manifest is about to make.
	namespace string
	// manifest is empty unless the question has that form.
	manifest Manifest
	// classes has the class of each workload, if they are classes.
	classes []*resourcepool.Class
	// pending names the pod of the only workload, if that is a Pending pod.
	pending types.NamespacedName
}

// The errors for a question that does not have exactly one form. Each caller words them with its own parameters.
var (
	ErrNoForm       = errors.New("nothing says what should fit")
	ErrSeveralForms = errors.New("more than one thing says what should fit")
)

// ParamError is a fault in one parameter.
type ParamError struct {
	// Param is the name of the flag without its dashes, which is also its name in a URL.
	Param string
	Err   error
}

func (e *ParamError) Error() string { return e.Param + ": " + e.Err.Error() }
func (e *ParamError) Unwrap() error { return e.Err }

func paramError(param, format string, args ...any) *ParamError {
	return &ParamError{Param: param, Err: fmt.Errorf(format, args...)}
}

// ParseQuestion checks the parameters, and looks classes up among these pools.
func ParseQuestion(p Params, pools resourcepool.Pools) (*Question, error) {
	q, err := p.question(pools)
	if err != nil {
		return nil, err
	}
	if q.NoScaleUp, q.pool = p.NoScaleUp, p.Pool; p.ReadManifest == nil {
		q.namespace = p.Namespace
	}
	return q, nil
}

func (p Params) question(pools resourcepool.Pools) (*Question, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	replicas, err := strconv.ParseInt(cmp.Or(p.Replicas, "1"), 10, 32)
	if err != nil || replicas < 1 {
		return nil, paramError("replicas", "%q is not a count from 1 to 2147483647", p.Replicas)
	}
	switch {
	case p.Pending && p.Replicas != "":
		return nil, paramError("replicas", "it does not apply to the waiting pods, which are counted")
	case p.Pending:
		return &Question{}, nil
	case p.hasSizes():
		return p.sizesQuestion(replicas)
	case p.ReadManifest != nil:
		return p.manifestQuestion(replicas)
	case p.Pod != "":
		return p.podQuestion(replicas)
	}
	return p.classQuestion(replicas, pools)
}

func (p Params) hasSizes() bool { return p.CPU != "" || p.Memory != "" || len(p.Resources) > 0 }

func (p Params) check() error {
	forms := []bool{p.hasSizes(), p.ReadManifest != nil, p.Pod != "", p.Class != "" || p.User != "", p.Pending}
	const sizesOnly = "it can go with sizes only: a manifest, pod or class has its own"
	switch given := slices.DeleteFunc(forms, func(given bool) bool { return !given }); {
	case len(given) == 0:
		return ErrNoForm
	case len(given) > 1:
		return ErrSeveralForms
	case p.Upgrade != nil && p.ReadManifest == nil:
		return paramError("upgrade", "it needs a manifest, given with -f")
	case !p.hasSizes() && len(p.Tolerations) > 0:
		return paramError("toleration", sizesOnly)
	case !p.hasSizes() && p.PriorityClass != "":
		return paramError("priority-class", sizesOnly)
	case !p.hasSizes() && p.Pool != "":
		return paramError("pool", sizesOnly)
	case len(p.Resources) > admission.MaxResources:
		return paramError("resource", "it is given more than the limit of %d times", admission.MaxResources)
	case p.Namespace != "" && len(validation.IsDNS1123Label(p.Namespace)) > 0:
		return paramError("namespace", "%q is not the name of a namespace", p.Namespace)
	}
	return nil
}

func (p Params) manifestQuestion(replicas int64) (*Question, error) {
	manifest, err := p.ReadManifest()
	if err != nil {
		return nil, err
	}
	q := &Question{Workloads: manifest.Workloads, manifest: *manifest, upgradesIfPresent: p.Upgrade == nil}
	q.Upgrade = p.Upgrade != nil && *p.Upgrade
	switch {
	case p.Replicas == "":
	case len(q.Workloads) != 1:
		const format = "it needs a manifest with one workload, and this has %d, each with its own count"
		return nil, paramError("replicas", format, len(q.Workloads))
	case q.Workloads[0].EveryNode:
		return nil, paramError("replicas", "it does not apply to a DaemonSet, which has one pod on each node")
	default:
		q.Workloads[0].Replicas = replicas
		if update := q.Workloads[0].Update; update != nil {
			update.KeepsCount = false
		}
	}
	return q, nil
}

func (p Params) podQuestion(replicas int64) (*Question, error) {
	namespace, name, qualified := strings.Cut(p.Pod, "/")
	if !qualified {
		namespace, name = cmp.Or(p.Namespace, p.DefaultNamespace, corev1.NamespaceDefault), p.Pod
	}
	if namespace == "" || name == "" || strings.Contains(name, "/") {
		return nil, paramError("pod", "%q is not NAMESPACE/NAME", p.Pod)
	}
	if p.Namespace != "" && p.Namespace != namespace {
		return nil, paramError("namespace", "it names %s, and the pod is in %s", p.Namespace, namespace)
	}
	return &Question{
		Workloads: []Workload{{Kind: "Pod", Name: name, Replicas: replicas, Pending: true}},
		pending:   types.NamespacedName{Namespace: namespace, Name: name},
	}, nil
}

// workloadsIn finds the Pending pod that a question names, which needs a view of every pod.
func (q *Question) workloadsIn(view *state.View) ([]Workload, error) {
	if q.pool != "" {
		return q.inPool(view.Books)
	}
	if q.pending.Name == "" {
		return q.Workloads, nil
	}
	for node, pods := range view.Pods {
		at := slices.IndexFunc(pods, func(pod *kube.PodFacts) bool {
			return pod.Namespace == q.pending.Namespace && pod.Name == q.pending.Name
		})
		if at >= 0 && node != "" {
			const format = "%s is not waiting for a node: it is on %s. " +
				"To ask about more like it, give its workload to -f"
			return nil, paramError("pod", format, q.pending, node)
		}
		if at >= 0 {
			workload := q.Workloads[0]
			workload.Pod = pods[at].Details.Unbound
			return []Workload{workload}, nil
		}
	}
	return nil, paramError("pod", "there is no pod %s, or it has finished", q.pending)
}

func (p Params) classQuestion(replicas int64, pools resourcepool.Pools) (*Question, error) {
	usable := pools.For(p.User).Classes()
	if p.Class == "" {
		if len(usable) == 0 {
			return nil, paramError("user", "%w", resourcepool.ErrNoClasses)
		}
		q := askClasses(usable, replicas, cmp.Or(p.Namespace, p.DefaultNamespace))
		q.User = p.User
		return q, nil
	}
	class, err := pools.Find(p.Class)
	if err != nil {
		return nil, paramError("class", "%w", err)
	}
	switch pool := class.Pool; {
	case p.User != "" && !slices.Contains(usable, class):
		return nil, paramError(
			"class",
			"the resource pool %s is private, and %s is not among its users",
			pool.Name,
			p.User,
		)
	case p.Namespace != "" && pool.Namespace != "" && p.Namespace != pool.Namespace:
		// In another namespace the pod would escape its pool's quota.
		return nil, paramError("namespace", "the pods of the resource pool %s run in %s", pool.Name, pool.Namespace)
	}
	return askClasses([]*resourcepool.Class{class}, replicas, cmp.Or(p.Namespace, p.DefaultNamespace)), nil
}

// askClasses has a workload for each class. The namespace is for the classes whose pool names none.
func askClasses(classes []*resourcepool.Class, replicas int64, namespace string) *Question {
	q := &Question{classes: classes}
	for _, class := range classes {
		pod := class.Pod()
		pod.Namespace = cmp.Or(pod.Namespace, namespace)
		workload := Workload{
			Kind:       "Class",
			Name:       class.ID(),
			Pod:        pod,
			Replicas:   replicas,
			Autoscaled: class.Autoscaled,
		}
		q.Workloads = append(q.Workloads, workload)
	}
	return q
}
