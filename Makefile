.PHONY: build test race fuzz check tidy lint e2e e2e-fit e2e-drain e2e-upgrade screenshots screenshots-check screenshots-tools bench bench-short bench-more bench-dashboards bench-observer dist generate clean
.PHONY: e2e-karpenter e2e-page page-picture page-tools bench-page
.PHONY: e2e-node e2e-cadvisor image e2e-image chart

# Modules of their own keep Prometheus, Grafana's SDK and the registry client out of the product's go.mod.
MODULES := . alerts dashboards tools/image

# $(call in_each_module,COMMAND) runs COMMAND in every module, and fails afterwards if it failed in any.
in_each_module = status=0; for module in $(MODULES); do (cd $$module && $(1)) || status=1; done; exit $$status
BUILD_TAGS := e2e,bench

build: ## the binaries, in bin/
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/...

test: ## needs only Go
	$(call in_each_module,go test ./...)

# The packages that start goroutines, or that several call at once.
CONCURRENT := ./capacity ./collector ./internal/app ./internal/observer/... ./internal/server ./internal/state/... \
	./internal/source/apiserver/... ./internal/source/kubelet

# Kubernetes' packages are most of this build, and compile sooner unoptimised.
race: ## their tests under the race detector, which needs a C compiler
	go test -race -gcflags='k8s.io/...=-N -l -dwarf=false' $(CONCURRENT)

FUZZTIME ?= 10s

# go test fuzzes one target at a time. Its list has each package's targets, and then a line "ok PACKAGE".
fuzz_every_target = list=$$(go test -list '^Fuzz' ./...) || { echo "$$list"; exit 1; }; failed=0; \
	for target in $$(echo "$$list" | awk '/^Fuzz/ { names[n++] = $$1 } \
			/^ok/ { for (i = 0; i < n; i++) print $$2 ":" names[i]; n = 0 }'); do \
		echo "$$target"; \
		go test -run '^$$' -fuzz "^$${target\#\#*:}$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x \
			"$${target%:*}" || failed=1; \
	done; exit $$failed

fuzz: ## every fuzz target, each for FUZZTIME
	$(call in_each_module,$(fuzz_every_target))

check:
	$(call in_each_module,go build -o /dev/null ./...)
	$(call in_each_module,go vet -tags $(BUILD_TAGS) ./...)
	$(call in_each_module,go mod tidy -diff)

tidy: ## after a change of imports or versions; the other modules follow the root's versions
	$(call in_each_module,go mod tidy)

# The linter's cache holds absolute paths. Shared between checkouts, it reports findings in another one's files.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/golangci-lint-cache
lint:
	tools/install.sh golangci-lint actionlint
	.tools/bin/actionlint .github/workflows/*.yaml
	$(call in_each_module,"$(CURDIR)/.tools/bin/golangci-lint" run)

e2e: e2e-page ## against real servers on loopback
	tools/install.sh kubernetes etcd metrics-server prometheus promtool alertmanager docker-compose
	tools/install.sh krew zip helm promtool qemu-system-x86_64 node-guest
	go test -tags e2e -count=1 -p 1 -parallel 4 -timeout 45m ./e2e/...
	go test -C tools/image -tags e2e -count=1 -run ReadOnlyRoot

e2e-fit: ## all of fit's cases, 240 plain and 400 mixed, on the real scheduler; e2e runs a share
	tools/install.sh kubernetes etcd
	go test -tags e2e -count=1 -timeout 30m -v ./e2e/fit -stride 1 -mixtures 400

e2e-drain: ## simulate against 100 real drains, 50 losses of nodes, 48 upgrades and 48 peaks; e2e runs a share
	tools/install.sh kubernetes etcd
	go test -tags e2e -count=1 -timeout 45m -v ./e2e/drain -drains 100 -upgrades 48 -peaks 48

e2e-karpenter: ## 120 answers about autoscaled pools against the real Karpenter; e2e runs none, for it is slow to build
	tools/install.sh kubernetes etcd karpenter
	go mod download -C tools/karpenter sigs.k8s.io/karpenter
	go test -tags e2e -count=1 -timeout 45m -v ./e2e/karpenter -questions 120

e2e-upgrade: ## fit's verdicts against all 84 rollouts on the real controllers, which e2e runs too
	tools/install.sh kubernetes etcd
	go test -tags e2e -count=1 -timeout 30m -v ./e2e/upgrade

e2e-node: ## the chart and five evictions on a real kubelet, in a virtual machine; e2e runs the install and one
	tools/install.sh kubernetes etcd metrics-server prometheus helm qemu-system-x86_64 node-guest
	go test -tags e2e -count=1 -timeout 60m -v ./e2e/node -all

e2e-cadvisor: ## rightsize on what that kubelet's cAdvisor records of an OOM kill and a memory-backed emptyDir
	tools/install.sh kubernetes etcd metrics-server prometheus promtool qemu-system-x86_64 node-guest
	go test -tags e2e -count=1 -timeout 30m -v ./e2e/cadvisor -node

e2e-page: page-tools ## the page and the saved report, in Chromium
	npm --prefix e2e/page test

page-picture: page-tools ## rewrite docs/images/page.png
	npm --prefix e2e/page run picture

page-tools: e2e/page/node_modules/.package-lock.json
	tools/install.sh chromium

SCREENSHOTS := dashboards/screenshots

screenshots: screenshots-tools ## draw and check the dashboards, and rewrite docs/images
	npm --prefix $(SCREENSHOTS) run draw -- --publish

screenshots-check: screenshots-tools ## the same at the narrower width, after the tool's own tests, touching no tracked file
	npm --prefix $(SCREENSHOTS) run check
	npm --prefix $(SCREENSHOTS) test
	npm --prefix $(SCREENSHOTS) run draw -- --width 1440

screenshots-tools: $(SCREENSHOTS)/node_modules/.package-lock.json
	tools/install.sh prometheus promtool chromium

%/node_modules/.package-lock.json: %/package-lock.json
	npm --prefix $* ci

# The programs are measured as they are released, without the C library.
BENCH := CGO_ENABLED=0 go test -tags bench -run '^$$' -benchtime 1x -timeout 1h ./e2e/bench

bench: ## the table of docs/performance.md, beside its targets, in 12 minutes; needs Linux, 16 GiB and a quiet machine
	tools/install.sh kubernetes etcd prometheus kube-state-metrics
	$(BENCH) -bench Table

bench-short: ## its columns for 1,000 nodes, in five minutes
	tools/install.sh kubernetes etcd prometheus kube-state-metrics
	$(BENCH) -bench Table/1000 -scrapes 4

bench-more: ## how those costs grow, and what the other commands cost
	tools/install.sh kubernetes etcd prometheus promtool
	$(BENCH) -bench . -skip Table
	go test -run '^$$' -bench Classes -benchtime 100x ./internal/app
	go test -run '^$$' -bench GroupAndTeam -benchtime 1x ./internal/app

bench-page: ## the size and CPU of each page at 5,000 nodes
	go test -run '^$$' -bench Page -benchtime 20x ./internal/server

bench-dashboards: ## every panel's queries at 5,000 nodes, on a real Prometheus
	tools/install.sh prometheus promtool
	go test -tags e2e,bench -run '^$$' -bench Panels -benchtime 1x ./e2e/dashboards

bench-observer: ## 1,000 indicants on a real API server
	tools/install.sh kubernetes etcd prometheus
	go test -tags bench -run '^$$' -bench ThousandIndicants -benchtime 1x ./e2e/observer

dist: ## release archives, checksums and a krew manifest, in dist/
	tools/dist.sh

image: ## the image for amd64 and arm64, in bin/image; IMAGE=REGISTRY/NAME[:TAG] pushes it too
	go build -C tools/image -o "$(CURDIR)/.tools/bin/image"
	.tools/bin/image -out bin/image -push "$$IMAGE" \
		-version "$${VERSION:-$$(git describe --tags --always --dirty 2>/dev/null || echo dev)}" \
		-revision "$$(git rev-parse HEAD 2>/dev/null || echo unknown)"

e2e-image: image ## run that very image; e2e runs a quicker build of it
	go test -C tools/image -tags e2e -count=1 -v -run ReadOnlyRoot -layout "$(CURDIR)/bin/image"

generate: ## rewrite every generated and golden file
	$(call in_each_module,go generate ./...)
	$(MAKE) chart

chart: ## only the chart's share of that: its RBAC rules, alerts, dashboards and CRD
	go run ./tools/chart

clean:
	rm -rf bin dist .tools e2e/page/node_modules $(SCREENSHOTS)/node_modules $(SCREENSHOTS)/out
