package idle

import (
	"fmt"
	"strconv"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// moment is a time that an owner records. It may be set and yet unreadable.
type moment struct {
	set bool
	at  time.Time
	err error
}

// As seconds this is in the year 5138, and as milliseconds in 1973.
const leastUnixMillis = 100_000_000_000

func momentIn(d *kube.CustomResource, f kube.Field) moment {
	text := f.In(d)
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && number >= leastUnixMillis {
		return moment{set: true, at: time.UnixMilli(number)}
	} else if err == nil && number >= leastUnixMillis/1000 {
		return moment{set: true, at: time.Unix(number, 0)}
	}
	at, err := time.Parse(time.RFC3339, text)
	switch {
	case text == "", text == "0", err == nil && at.Unix() <= 0:
		return moment{}
	case err != nil:
		const format = "%s of %s/%s is %.40q, neither RFC 3339 nor Unix time"
		return moment{set: true, err: fmt.Errorf(format, f.Path+f.Annotation, d.Namespace, d.Name, text)}
	}
	return moment{set: true, at: at}
}

// owner is what a workload's owner says of it. It is zero for a workload with none.
type owner struct {
	lastActivity, hibernatedSince moment
	resourcePool                  string
}

func ownerOf(object *kube.CustomResource, rules config.OwnerRules) owner {
	return owner{
		lastActivity:    momentIn(object, rules.LastActivity),
		hibernatedSince: momentIn(object, rules.HibernatedSince),
		resourcePool:    rules.ResourcePool.In(object),
	}
}
