package main

import (
	"testing"
)

func TestOnlyAContainerListensOnEveryInterfaceUnasked(t *testing.T) {
	pod := map[string]string{"KUBERNETES_SERVICE_HOST": "127.0.0.1"}
	image := map[string]string{"CAPACITY_EXPORTER_LISTEN_ADDRESS": ":9847"}
	for name, c := range map[string]struct {
		variables map[string]string
		args      []string
		want      string
	}{
		"a laptop":          {nil, nil, "127.0.0.1:9847"},
		"a laptop's demo":   {nil, []string{"--demo"}, "127.0.0.1:9847"},
		"a laptop's file":   {nil, []string{"--from-file=dump.json"}, "127.0.0.1:9847"},
		"a host that asks":  {nil, []string{"--web.listen-address=:9847"}, ":9847"},
		"a pod":             {pod, nil, ":9847"},
		"a pod's demo":      {pod, []string{"--demo"}, ":9847"},
		"the image":         {image, []string{"--kubeconfig=config"}, ":9847"},
		"the image, if set": {image, []string{"--web.listen-address=[::1]:80"}, "[::1]:80"},
	} {
		env := environment{defaultAddress: defaultAddress(func(key string) string { return c.variables[key] })}
		cli, _, _ := newCommandLine(c.args, env)
		if _, err := cli.Parse(append([]string{"serve"}, c.args...)); err != nil {
			t.Fatal(err)
		}
		addresses := cli.GetCommand("serve").GetFlag("web.listen-address").Model().Value
		if got := addresses.String(); got != c.want {
			t.Errorf("%s listens on %s, want %s", name, got, c.want)
		}
	}
}
