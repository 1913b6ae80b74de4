package scheduler

import "testing"

func TestHostPorts(t *testing.T) {
	port := func(fields string) string {
		return "containers: [{name: main, resources: {requests: {cpu: 1}}, ports: [{" + fields + "}]}]"
	}
	holder := all(podWith("db/holder", "a", "", "containers: [{name: main, ports: [{hostPort: 80, hostIP: 127.0.0.1}]}]"))
	const inInit = "initContainers: [{name: first, ports: [{hostPort: 80}]"
	checkFilter(t, map[string]filterCase{
		"one to a node":     {spec: port("hostPort: 80"), room: 1},
		"every address":     {spec: port("hostPort: 80"), objects: holder, cause: PortTaken},
		"another address":   {spec: port("hostPort: 80, hostIP: 127.0.0.2"), objects: holder, room: 1},
		"another protocol":  {spec: port("hostPort: 80, protocol: UDP"), objects: holder, room: 1},
		"no host port":      {spec: port("containerPort: 80"), objects: holder, room: 4},
		"an init container": {spec: inInit + "}]", objects: holder, room: 4},
		"a sidecar":         {spec: inInit + ", restartPolicy: Always}]", objects: holder, cause: PortTaken},
	})
}
