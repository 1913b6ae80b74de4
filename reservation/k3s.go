package reservation

// k3s reserves nothing, and sets no memory threshold.
var k3s = provider{
	name:             "k3s",
	source:           "https://github.com/k3s-io/k3s/blob/main/pkg/daemons/agent/agent.go",
	versionSubstring: "+k3s",
	rules: []rule{
		{name: "defaults", eviction: eviction{storage: threshold{share: 0.05}}, reserve: reserveNothing},
	},
}
