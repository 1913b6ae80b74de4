package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capacity-exporter/capacity-exporter/internal/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/terminal"
)

type fitFlags struct {
	cpu, memory, priorityClass        string
	resources, tolerations, manifests []string
	pod, class, user                  string

	replicas, namespace, output string
	allNodes                    bool
}

func addFitFlags(clause *kingpin.CmdClause) *fitFlags {
	f := &fitFlags{}
	clause.Flag("cpu", "The pod's cpu request, such as 500m.").PlaceHolder("QUANTITY").StringVar(&f.cpu)
	clause.Flag("memory", "The pod's memory request, such as 2Gi.").PlaceHolder("QUANTITY").StringVar(&f.memory)
	clause.Flag("resource", "Another request, such as nvidia.com/gpu=1. Repeatable.").PlaceHolder("NAME=QUANTITY").StringsVar(&f.resources)
	clause.Flag("toleration", "With sizes: a taint that the pod tolerates. Repeatable.").PlaceHolder("KEY[=VALUE][:EFFECT]").StringsVar(&f.tolerations)
	clause.Flag("priority-class", "With sizes: the pod's PriorityClass.").PlaceHolder("NAME").StringVar(&f.priorityClass)
	clause.Flag("filename", "A manifest, whose workloads are placed together. Repeatable; - is stdin.").Short('f').PlaceHolder("FILE").StringsVar(&f.manifests)
	clause.Flag("pod", "A Pending pod.").PlaceHolder("NAMESPACE/NAME").StringVar(&f.pod)
	clause.Flag("class", "A class from the configuration.").PlaceHolder("POOL/CLASS").StringVar(&f.class)
	clause.Flag("user", "List the classes that this user may start now.").PlaceHolder("NAME").StringVar(&f.user)
	clause.Flag("replicas", "How many are wanted. By default 1, or the workload's own count.").PlaceHolder("N").StringVar(&f.replicas)
	clause.Flag("namespace", `The namespace of a pod that names none. By default, "default".`).Short('n').PlaceHolder("NAME").StringVar(&f.namespace)
	clause.Flag("all-nodes", "List every node of a large cluster.").BoolVar(&f.allNodes)
	clause.Flag("output", "table or json.").Short('o').Default("table").EnumVar(&f.output, "table", "json")
	return f
}

func (f *fitFlags) hasSizes() bool { return f.cpu+f.memory != "" || len(f.resources) > 0 }

func (f *fitFlags) check(sources *sourceFlags) error {
	forms := slices.DeleteFunc([]bool{f.hasSizes(), len(f.manifests) > 0, f.pod != "", f.class+f.user != ""}, func(given bool) bool { return !given })
	const choices = "sizes (--cpu, --memory, --resource), -f MANIFEST, --pod NAMESPACE/NAME, --class POOL/CLASS or --user NAME"
	switch {
	case len(forms) == 0:
		return errors.New("say what should fit: " + choices)
	case len(forms) > 1:
		return errors.New("give only one of " + choices)
	case !f.hasSizes() && (len(f.tolerations) > 0 || f.priorityClass != ""):
		return errors.New("--toleration and --priority-class go with sizes only: a manifest, pod or class has its own")
	case slices.Contains(f.manifests, "-") && slices.Contains(sources.files, "-"):
		return errors.New("-f and --from-file cannot both read standard input")
	case f.namespace != "" && len(validation.IsDNS1123Label(f.namespace)) > 0:
		return fmt.Errorf("--namespace: %q is not the name of a namespace", f.namespace)
	}
	return nil
}

func (f *fitFlags) wanted() (int64, error) {
	count, err := strconv.ParseInt(cmp.Or(f.replicas, "1"), 10, 32)
	if err != nil || count < 1 {
		return 0, fmt.Errorf("--replicas: %q is not a count from 1 to 2147483647", f.replicas)
	}
	return count, nil
}

func (f *fitFlags) sizedPod(env environment) (*corev1.Pod, error) {
	var size fit.Size
	for _, standard := range [][2]string{{"cpu", f.cpu}, {"memory", f.memory}} {
		if name, text := standard[0], standard[1]; text != "" {
			if err := size.Set(name, text); err != nil {
				return nil, fmt.Errorf("--%s: %w", name, err)
			}
		}
	}
	for _, pair := range f.resources {
		name, text, paired := strings.Cut(pair, "=")
		if !paired {
			return nil, fmt.Errorf("--resource: %q is not NAME=QUANTITY, such as nvidia.com/gpu=1", pair)
		}
		if err := size.Set(name, text); err != nil {
			return nil, fmt.Errorf("--resource: %w", err)
		}
	}
	if bytes, _ := amount.Memory.Parse(f.memory); bytes > 0 && bytes < 1<<20 {
		env.warn(fmt.Sprintf("--memory %s is only %s: did you mean Mi or Gi?", f.memory, terminal.Count(bytes, "byte")))
	}
	if cores, _ := strconv.Atoi(f.cpu); cores >= 100 && cores%50 == 0 {
		env.warn(fmt.Sprintf("--cpu %s is %d whole cores: did you mean %dm?", f.cpu, cores, cores))
	}
	pod := size.Pod(cmp.Or(f.namespace, corev1.NamespaceDefault))
	pod.Spec.PriorityClassName = f.priorityClass
	for _, text := range f.tolerations {
		toleration := parseToleration(text)
		if err := admission.ValidateToleration(toleration); err != nil {
			return nil, fmt.Errorf("--toleration %s: %w", text, err)
		}
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, toleration)
	}
	return pod, nil
}

// parseToleration reads a taint as kubectl writes one. What is left out matches anything.
func parseToleration(text string) corev1.Toleration {
	pair, effect, _ := strings.Cut(text, ":")
	key, value, valued := strings.Cut(pair, "=")
	toleration := corev1.Toleration{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
	if !valued && key != "" {
		toleration.Operator = corev1.TolerationOpExists
	}
	return toleration
}
