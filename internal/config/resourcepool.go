package config

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capacity-exporter/capacity-exporter/internal/config/resourcepool"
)

const (
	defaultGPU    = "nvidia.com/gpu"
	limitsNothing = "limits nothing: give cpu, memory or gpu, or remove the key"
)

type resourcePool struct {
	Name           string   `yaml:"name"`
	ID             string   `yaml:"id"`
	Default        *bool    `yaml:"default"`
	Public         *bool    `yaml:"public"`
	Users          []string `yaml:"users"`
	Namespace      string   `yaml:"namespace"`
	Quota          *quota   `yaml:"quota"`
	PriorityClass  string   `yaml:"priorityClass"`
	GPUResource    string   `yaml:"gpuResource"`
	Sidecar        sidecar  `yaml:"sidecar"`
	HibernateAfter string   `yaml:"hibernateAfter"`
	DeleteAfter    string   `yaml:"deleteAfter"`
	Classes        []class  `yaml:"classes"`
}

type quota struct {
	CPU    string `yaml:"cpu"`
	Memory string `yaml:"memory"`
	GPU    string `yaml:"gpu"`
}

type sidecar struct {
	CPU    string `yaml:"cpu"`
	Memory string `yaml:"memory"`
}

// resourcePools builds the pools of a file. Classes on their own make one default pool.
func (f *file) resourcePools(c *checker, root place) resourcepool.Pools {
	if len(f.Classes) > 0 {
		c.require(
			len(f.ResourcePools) == 0,
			root.at("classes"),
			"is short for one resource pool: move these into a pool under resourcePools",
		)
		pool := &resourcepool.Pool{Name: "default", Default: true, Public: true}
		if !slices.ContainsFunc(f.Classes, func(class class) bool { return class.Default != nil }) {
			f.Classes[0].Default = new(true)
		}
		addClasses(c, root.at("classes"), pool, f.Classes, defaultGPU)
		return resourcepool.Pools{pool}
	}
	list := root.at("resourcePools")
	var pools resourcepool.Pools
	var defaults []string
	for i, written := range f.ResourcePools {
		pool := written.build(c, list.item(i), len(f.ResourcePools) == 1)
		for _, earlier := range pools {
			for k, mark := range pool.Marks() {
				c.require(
					mark == "" || !slices.Contains(earlier.Marks(), mark),
					list.item(i).at([]string{"name", "id", "priorityClass"}[k]),
					"%q already stands for the earlier pool %q",
					mark,
					earlier.Name,
				)
			}
		}
		pools = append(pools, pool)
		if pool.Default {
			defaults = append(defaults, pool.Name)
		}
	}
	if len(pools) > 0 {
		c.oneDefault(list, "pool", defaults)
	}
	return pools
}

func (p *resourcePool) build(c *checker, here place, alone bool) *resourcepool.Pool {
	c.name(here.at("name"), p.Name)
	pool := &resourcepool.Pool{
		Name: p.Name, ID: p.ID, Namespace: p.Namespace, Users: p.Users, PriorityClass: p.PriorityClass,
		Default:        or(p.Default, alone && p.Quota == nil),
		HibernateAfter: c.duration(here.at("hibernateAfter"), p.HibernateAfter),
		DeleteAfter:    c.duration(here.at("deleteAfter"), p.DeleteAfter),
		Sidecar:        c.amounts(here.at("sidecar"), p.Sidecar.CPU, p.Sidecar.Memory),
	}
	pool.Public = or(p.Public, pool.Default)
	c.require(pool.Public || !pool.Default, here.at("public"), "the default pool must be public")
	c.require(p.Quota == nil || !pool.Default, here.at("quota"), "the default pool must have no quota")
	c.require(
		len(p.Users) == 0 || !pool.Public,
		here.at("users"),
		"a public pool is open to everyone: remove users, or make the pool private",
	)
	for i, user := range p.Users {
		c.require(user != "", here.at("users").item(i), "is empty")
	}
	c.syntax(here.at("namespace"), p.Namespace, "a namespace", validation.IsDNS1123Label)
	c.syntax(here.at("priorityClass"), p.PriorityClass, "the name of a PriorityClass", validation.IsDNS1123Subdomain)
	gpu := corev1.ResourceName(cmp.Or(p.GPUResource, defaultGPU))
	c.syntax(here.at("gpuResource"), p.GPUResource, "a device's resource name", isDeviceName)
	c.require(p.Quota != nil || !here.at("quota").exists, here.at("quota"), limitsNothing)
	if p.Quota != nil {
		p.addQuota(c, here, pool, gpu)
	}
	addClasses(c, here.at("classes"), pool, p.Classes, gpu)
	return pool
}

func (p *resourcePool) addQuota(c *checker, here place, pool *resourcepool.Pool, gpu corev1.ResourceName) {
	pool.Quota = c.amounts(here.at("quota"), p.Quota.CPU, p.Quota.Memory)
	if p.Quota.GPU != "" {
		pool.Quota[gpu] = c.count(here.at("quota.gpu"), p.Quota.GPU)
	}
	c.require(len(pool.Quota) > 0, here.at("quota"), limitsNothing)
	c.require(p.Namespace != "", here.at("namespace"), "is missing: a quota holds in one namespace")
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		_, limited := pool.Quota[name]
		_, set := pool.Sidecar[name]
		c.require(!limited || set || len(pool.Sidecar) == 0, here.at("sidecar").at(string(name)),
			"is missing: under a quota on %s, Kubernetes refuses a container that does not request it", name)
	}
	if pool.PriorityClass == "" {
		pool.PriorityClass = "resource-pool-" + p.Name
		c.syntax(
			here.at("name"),
			p.Name,
			"usable in the name of the quota's PriorityClass (or set priorityClass)",
			validation.IsDNS1123Subdomain,
		)
	}
	c.require(
		!isSystemClass(pool.PriorityClass),
		here.at("priorityClass"),
		"names that begin with system- are Kubernetes' own",
	)
}
