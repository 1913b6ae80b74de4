.PHONY: build test race check lint e2e bench bench-observer dist generate clean

build: ## the binaries, in bin/
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/...

test: ## needs only Go
	go test ./...

race: ## the same tests under the race detector, which needs a C compiler
	go test -race ./...

check:
	go build ./...
	go vet -tags e2e,bench ./...
	go mod tidy -diff

lint:
	tools/install.sh golangci-lint
	.tools/bin/golangci-lint run

e2e: ## against real servers on loopback
	tools/install.sh kubernetes etcd metrics-server prometheus alertmanager docker-compose
	go test -tags e2e -count=1 -p 1 -parallel 4 -timeout 45m ./e2e/...

bench: ## beside kube-state-metrics; needs Linux, 16 GiB and a quiet machine
	tools/install.sh kubernetes etcd prometheus kube-state-metrics
	go test -tags bench -run '^$$' -bench . -benchtime 1x -timeout 2h ./e2e/bench
	go test -run '^$$' -bench Classes -benchtime 100x ./collector

bench-observer: ## 1,000 indicants on a real API server
	tools/install.sh kubernetes etcd prometheus
	go test -tags bench -run '^$$' -bench ThousandIndicants -benchtime 1x ./e2e/observer

dist: ## release archives, in dist/
	tools/dist.sh

generate: ## rewrite every generated and golden file
	go generate ./...

clean:
	rm -rf bin dist .tools
