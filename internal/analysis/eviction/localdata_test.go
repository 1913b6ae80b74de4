package eviction_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
)

func TestDataThatDoesNotMove(t *testing.T) {
	mounting := func(hostPath, mount string) *corev1.Pod {
		pod := web(0, "volumes: [{name: v, hostPath: {"+hostPath+"}}]")
		st.Fill(&pod.Spec.Containers[0], "volumeMounts: [{name: v, mountPath: /m, "+mount+"}]")
		return pod
	}
	const stays = "cannot_tell writes_host_path web-0"
	checkEvictions(t, map[string]evictionCase{
		"an emptyDir":              {objects{web(0, "volumes: [{name: v, emptyDir: {}}]")}, "too_few has_empty_dir web-0"},
		"in memory too":            {objects{web(0, "volumes: [{name: v, emptyDir: {medium: Memory}}]")}, "too_few has_empty_dir web-0"},
		"not a DaemonSet's":        {objects{ownedBy("DaemonSet", web(0, "volumes: [{name: v, emptyDir: {}}]"))}, ""},
		"a hostPath":               {objects{mounting("path: /var/lib/postgresql", "")}, stays},
		"with a name like a log's": {objects{mounting("path: /var/logistics", "")}, stays},
		"read-only":                {objects{mounting("path: /data", "readOnly: true")}, ""},
		"not mounted":              {objects{web(0, "volumes: [{name: v, hostPath: {path: /data}}]")}, ""},
		"a socket by its type":     {objects{mounting("path: /opt/agent, type: Socket", "")}, ""},
		"a socket by its name":     {objects{mounting("path: /opt/agent.sock", "")}, ""},
		"a folder of sockets":      {objects{mounting("path: /var/run/datadog/", "")}, ""},
		"a folder of logs":         {objects{mounting("path: /var/log/web", "")}, ""},
	})
}
