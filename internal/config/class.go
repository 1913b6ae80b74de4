package config

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capacity-exporter/capacity-exporter/internal/config/resourcepool"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

type class struct {
	Name           string         `yaml:"name"`
	Default        *bool          `yaml:"default"`
	CPU            string         `yaml:"cpu"`
	Memory         string         `yaml:"memory"`
	GPU            string         `yaml:"gpu"`
	DefaultStorage string         `yaml:"defaultStorage"`
	MaxStorage     string         `yaml:"maxStorage"`
	Tolerations    []toleration   `yaml:"tolerations"`
	NodeAffinities []nodeAffinity `yaml:"nodeAffinities"`
	Autoscaled     *bool          `yaml:"autoscaled"`
}

type toleration struct {
	Key    string  `yaml:"key"`
	Value  *string `yaml:"value"`
	Effect string  `yaml:"effect"`
}

type nodeAffinity struct {
	Key      string   `yaml:"key"`
	Values   []string `yaml:"values"`
	Required *bool    `yaml:"required"`
}

func addClasses(c *checker, list place, pool *resourcepool.Pool, classes []class, gpu corev1.ResourceName) {
	c.require(len(classes) > 0, list, "a pool needs at least one class")
	var defaults []string
	named := map[string]bool{}
	for i, written := range classes {
		here := list.item(i)
		c.name(here.at("name"), written.Name)
		c.require(!named[written.Name], here.at("name"), "the class %q is named twice", written.Name)
		named[written.Name] = true
		class := &resourcepool.Class{
			Pool:       pool,
			Name:       written.Name,
			Default:    or(written.Default, len(classes) == 1),
			Autoscaled: written.Autoscaled,
		}
		written.addSizes(c, here, class, gpu)
		written.addPlacement(c, here, class)
		pool.Classes = append(pool.Classes, class)
		if class.Default {
			defaults = append(defaults, class.Name)
		}
	}
	c.oneDefault(list, "class", defaults)
}

func (w *class) addSizes(c *checker, here place, class *resourcepool.Class, gpu corev1.ResourceName) {
	c.require(w.CPU != "", here.at("cpu"), "is missing")
	c.require(w.Memory != "", here.at("memory"), "is missing")
	class.Requests = c.amounts(here, w.CPU, w.Memory)
	if count := c.count(here.at("gpu"), w.GPU); !count.IsZero() {
		class.Requests[gpu] = count
	}
	for _, name := range slices.Sorted(maps.Keys(class.Requests)) {
		key, needed := string(name), class.Requests[name].DeepCopy()
		if name == gpu {
			key = "gpu"
		}
		needed.Add(class.Pool.Sidecar[name])
		hard, limited := class.Pool.Quota[name]
		c.require(!limited || needed.Cmp(hard) <= 0, here.at(key),
			"one pod needs %s, any sidecar included, which is more than the pool's whole quota of %s", &needed, &hard)
	}
	class.DefaultStorage = amount.Memory.Of(c.size(here.at("defaultStorage"), w.DefaultStorage))
	class.MaxStorage = amount.Memory.Of(c.size(here.at("maxStorage"), w.MaxStorage))
	c.require(w.MaxStorage == "" || class.DefaultStorage <= class.MaxStorage, here.at("defaultStorage"),
		"%s is more than maxStorage, %s", w.DefaultStorage, w.MaxStorage)
}

func (w *class) addPlacement(c *checker, here place, class *resourcepool.Class) {
	for i, written := range w.Tolerations {
		at := here.at("tolerations").item(i)
		c.labelKey(at.at("key"), written.Key)
		toleration := corev1.Toleration{
			Key:      written.Key,
			Operator: corev1.TolerationOpExists,
			Effect:   corev1.TaintEffect(written.Effect),
		}
		if written.Value != nil {
			toleration.Operator, toleration.Value = corev1.TolerationOpEqual, *written.Value
			c.syntax(at.at("value"), toleration.Value, "a taint's value", validation.IsValidLabelValue)
		}
		c.require(
			slices.Contains([]string{"", "NoSchedule", "PreferNoSchedule", "NoExecute"}, written.Effect),
			at.at("effect"),
			"%q is not NoSchedule, PreferNoSchedule or NoExecute",
			written.Effect,
		)
		class.Tolerations = append(class.Tolerations, toleration)
	}
	for i, written := range w.NodeAffinities {
		at := here.at("nodeAffinities").item(i)
		c.labelKey(at.at("key"), written.Key)
		c.require(
			len(written.Values) > 0 || !at.at("values").exists,
			at.at("values"),
			"is empty: list some, or remove the key to accept any value",
		)
		term := corev1.NodeSelectorRequirement{Key: written.Key, Operator: corev1.NodeSelectorOpExists}
		for k, value := range written.Values {
			term.Operator, term.Values = corev1.NodeSelectorOpIn, written.Values
			c.syntax(at.at("values").item(k), value, "a label's value", validation.IsValidLabelValue)
		}
		if or(written.Required, true) {
			class.Required = append(class.Required, term)
		} else {
			class.Preferred = append(class.Preferred, term)
		}
	}
}
