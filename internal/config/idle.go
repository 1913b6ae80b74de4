package config

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capacity-exporter/capacity-exporter/internal/config/resourcepool"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

const (
	defaultCPUThreshold = "300m"
	defaultInactiveFor  = 30 * time.Minute
	defaultMaxWorkloads = 200
)

var (
	apiVersionSyntax = regexp.MustCompile(`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?v[a-z0-9]+$`)
	fieldPathSyntax  = regexp.MustCompile(`^(spec|status)(\.[^.\[\]\s]+)+$`)
)

type idleRules struct {
	Selector       string `yaml:"selector"`
	Container      string `yaml:"container"`
	CPUThreshold   string `yaml:"cpuThreshold"`
	InactiveFor    string `yaml:"inactiveFor"`
	HibernateAfter string `yaml:"hibernateAfter"`
	DeleteAfter    string `yaml:"deleteAfter"`
	MaxWorkloads   *int   `yaml:"maxWorkloads"`
	Owner          *owner `yaml:"owner"`
}

type owner struct {
	APIVersion      string      `yaml:"apiVersion"`
	Kind            string      `yaml:"kind"`
	Resource        string      `yaml:"resource"`
	NameLabel       string      `yaml:"nameLabel"`
	LastActivity    *ownerField `yaml:"lastActivity"`
	HibernatedSince *ownerField `yaml:"hibernatedSince"`
	ResourcePool    *ownerField `yaml:"resourcePool"`
}

type ownerField struct {
	Field      string `yaml:"field"`
	Annotation string `yaml:"annotation"`
}

func (r *idleRules) build(c *checker, here place, pools resourcepool.Pools) *IdleRules {
	if r == nil {
		return nil
	}
	_, err := labels.Parse(r.Selector)
	c.require(
		strings.TrimSpace(r.Selector) != "",
		here.at("selector"),
		"is missing: give a label selector of the pods to watch, such as app=notebook",
	)
	c.require(err == nil, here.at("selector"), "%w", err)
	c.syntax(here.at("container"), r.Container, "a container's name", validation.IsDNS1123Label)
	c.require(or(r.MaxWorkloads, 0) >= 0, here.at("maxWorkloads"), "must not be negative")
	return &IdleRules{
		IdleSignals: IdleSignals{
			Selector: r.Selector, Container: r.Container, Owner: r.Owner.build(c, here.at("owner")),
			CPUThreshold: amount.CPU.Of(c.cpu(here.at("cpuThreshold"), cmp.Or(r.CPUThreshold, defaultCPUThreshold))),
		},
		InactiveFor:    or(c.duration(here.at("inactiveFor"), r.InactiveFor), defaultInactiveFor),
		HibernateAfter: or(c.duration(here.at("hibernateAfter"), r.HibernateAfter), 0),
		DeleteAfter:    or(c.duration(here.at("deleteAfter"), r.DeleteAfter), 0),
		MaxWorkloads:   or(r.MaxWorkloads, defaultMaxWorkloads),
		Pools:          pools,
	}
}

func (o *owner) build(c *checker, here place) OwnerRules {
	if o == nil {
		return OwnerRules{}
	}
	c.require(
		apiVersionSyntax.MatchString(o.APIVersion),
		here.at("apiVersion"),
		"must be a group and version, such as kubeflow.org/v1",
	)
	c.require(o.Kind != "", here.at("kind"), "is missing")
	c.require(
		o.Kind != "Pod" || o.APIVersion != "v1",
		here.at("kind"),
		"a pod is no owner: leave owner out to judge pods by cpu alone",
	)
	c.require(o.Resource != "", here.at("resource"), "is missing: give the plural that kubectl api-resources shows")
	c.syntax(here.at("resource"), o.Resource, "a resource's plural", validation.IsDNS1123Label)
	c.labelKey(here.at("nameLabel"), o.NameLabel)
	return OwnerRules{
		APIVersion: o.APIVersion, Kind: o.Kind, Resource: o.Resource, NameLabel: o.NameLabel,
		LastActivity:    o.LastActivity.build(c, here.at("lastActivity")),
		HibernatedSince: o.HibernatedSince.build(c, here.at("hibernatedSince")),
		ResourcePool:    o.ResourcePool.build(c, here.at("resourcePool")),
	}
}

func (f *ownerField) build(c *checker, here place) kube.Field {
	if f == nil {
		return kube.Field{}
	}
	c.require((f.Field == "") != (f.Annotation == ""), here, "give either field or annotation")
	c.require(f.Field == "" || fieldPathSyntax.MatchString(f.Field), here.at("field"),
		"%q is not a dotted path under spec or status, such as status.hibernatedSince", f.Field)
	c.syntax(here.at("annotation"), f.Annotation, "a key", validation.IsQualifiedName)
	return kube.Field{Path: f.Field, Annotation: f.Annotation}
}
