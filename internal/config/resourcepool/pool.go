// Package resourcepool holds resource pools: quotas with the classes of pod that
// users pick from. It gives the Kubernetes objects that they stand for.
package resourcepool

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Pools is every resource pool, in the order of the configuration. It never changes once checked.
type Pools []*Pool

// Pool is a quota, the classes that draw on it, and who may use them.
type Pool struct {
	Name string
	// ID is what the platform calls the pool on its workloads, if not by name.
	ID string
	// Namespace is where its pods run. If it is empty, no namespace's rules apply to them.
	Namespace       string
	Default, Public bool
	Users           []string

	// Quota limits the requests of the resources that it names; nil is no quota.
	Quota corev1.ResourceList
	// PriorityClass is the one that its pods name. With a quota, it also names the ResourceQuota.
	PriorityClass string
	// Sidecar is what each pod requests beside its class.
	Sidecar corev1.ResourceList
	Classes []*Class

	// HibernateAfter and DeleteAfter are nil if the pool does not say, and 0 for never.
	HibernateAfter, DeleteAfter *time.Duration
}

// ErrNoClasses is the error for a question about classes where there are none.
var ErrNoClasses = errors.New("no classes are configured: define them in the file that --config.file names")

// Find looks up POOL/CLASS, or POOL alone for its default class.
func (p Pools) Find(id string) (*Class, error) {
	if len(p) == 0 {
		return nil, ErrNoClasses
	}
	poolName, className, named := strings.Cut(id, "/")
	var known []string
	for _, class := range p.Classes() {
		if class.Pool.Name == poolName && (class.Name == className || !named && class.Default) {
			return class, nil
		}
		known = append(known, class.ID())
	}
	return nil, fmt.Errorf("there is no class %q; the classes are %s", id, strings.Join(known, ", "))
}

// Classes lists the classes of every pool.
func (p Pools) Classes() []*Class {
	var classes []*Class
	for _, pool := range p {
		classes = append(classes, pool.Classes...)
	}
	return classes
}

// For lists the pools that a user may use.
func (p Pools) For(user string) Pools {
	return slices.DeleteFunc(
		slices.Clone(p),
		func(pool *Pool) bool { return !pool.Public && !slices.Contains(pool.Users, user) },
	)
}

// Holding finds the pool of a workload by the first mark that is some pool's ID,
// PriorityClass or name. Any other workload is in the default pool; nil if there are no pools.
func (p Pools) Holding(marks ...string) *Pool {
	for _, mark := range marks {
		for _, pool := range p {
			if mark != "" && slices.Contains(pool.Marks(), mark) {
				return pool
			}
		}
	}
	for _, pool := range p {
		if pool.Default {
			return pool
		}
	}
	return nil
}

// Marks lists the names by which a workload may refer to the pool; some may be empty.
func (p *Pool) Marks() []string { return []string{p.Name, p.ID, p.PriorityClass} }
