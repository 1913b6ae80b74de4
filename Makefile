.PHONY: build test race check lint e2e bench generate clean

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
	tools/install.sh kubernetes etcd metrics-server prometheus alertmanager
	go test -tags e2e -count=1 -p 1 -timeout 45m ./e2e/...

generate: ## rewrite every generated and golden file
	go generate ./...

clean:
	rm -rf bin dist .tools
