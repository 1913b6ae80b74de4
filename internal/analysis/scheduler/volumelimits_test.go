package scheduler

import (
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

func TestAttachLimits(t *testing.T) {
	beside := func(limit, claim string) []kube.Object {
		user := podWith("shop/1", "a", "", "volumes: [{name: data, persistentVolumeClaim: {claimName: "+claim+"}}]")
		claims := append(boundClaim("data", "x", "ReadWriteMany"), boundClaim("other", "x", "ReadWriteMany")...)
		return withStorage(limit, append(claims, user)...)
	}
	checkFilter(t, map[string]filterCase{
		"one more attaches":   {mountsData, beside("2", "other"), 4, ""},
		"none does":           {mountsData, beside("1", "other"), 0, AttachLimitReached},
		"attached already":    {mountsData, beside("1", "data"), 4, ""},
		"a pod with no claim": {"", beside("1", "other"), 4, ""},
	})
}
