version: "2"
run:
  build-tags: [e2e, bench]
  timeout: 30m
linters:
  default: standard
  enable:
    [bodyclose, copyloopvar, depguard, errorlint, gocritic, lll, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    lll: {line-length: 120, tab-width: 4}
    # Data flows one way: source → state → analysis → view. Each rule lists what a folder may import of the product.
    depguard:
      rules:
        kube:
          files: ["${config-path}/internal/kube/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/capacity-exporter/capacity-exporter/internal/kube
            - github.com/capacity-exporter/capacity-exporter/reservation
          deny:
            - &product {pkg: github.com/capacity-exporter/capacity-exporter, desc: see the import rules in docs/architecture.md}
        source:
          files: ["${config-path}/internal/source/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/capacity-exporter/capacity-exporter/internal/kube
            - github.com/capacity-exporter/capacity-exporter/internal/source$
            - github.com/capacity-exporter/capacity-exporter/internal/source/wire
            - github.com/capacity-exporter/capacity-exporter/reservation
          deny:
            - *product
        ledger:
          files: ["${config-path}/internal/ledger/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/capacity-exporter/capacity-exporter/internal/kube
            - github.com/capacity-exporter/capacity-exporter/reservation
          deny:
            - *product
        config:
          files: ["${config-path}/internal/config/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/capacity-exporter/capacity-exporter/internal/analysis/finding
            - github.com/capacity-exporter/capacity-exporter/internal/config
            - github.com/capacity-exporter/capacity-exporter/internal/kube
            - github.com/capacity-exporter/capacity-exporter/internal/ledger
            - github.com/capacity-exporter/capacity-exporter/reservation
          deny:
            - *product
        state:
          files: ["${config-path}/internal/state/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/capacity-exporter/capacity-exporter/internal/config
            - github.com/capacity-exporter/capacity-exporter/internal/kube
            - github.com/capacity-exporter/capacity-exporter/internal/ledger
            - github.com/capacity-exporter/capacity-exporter/internal/source$
            - github.com/capacity-exporter/capacity-exporter/internal/state
            - github.com/capacity-exporter/capacity-exporter/reservation
          deny:
            - *product
        analysis:
          files: ["${config-path}/internal/analysis/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/capacity-exporter/capacity-exporter/internal/analysis
            - github.com/capacity-exporter/capacity-exporter/internal/config
            - github.com/capacity-exporter/capacity-exporter/internal/kube
            - github.com/capacity-exporter/capacity-exporter/internal/ledger
            - github.com/capacity-exporter/capacity-exporter/internal/state
            - github.com/capacity-exporter/capacity-exporter/reservation
          deny:
            - *product
            - {pkg: os, desc: an analysis does no I/O}
            - {pkg: net, desc: an analysis does no I/O}
            - {pkg: k8s.io/client-go, desc: an analysis does no I/O}
        view:
          files: ["${config-path}/internal/view/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/capacity-exporter/capacity-exporter/internal/analysis
            - github.com/capacity-exporter/capacity-exporter/internal/kube
            - github.com/capacity-exporter/capacity-exporter/internal/view
            - github.com/capacity-exporter/capacity-exporter/reservation
          deny:
            - *product
        server:
          files: ["${config-path}/internal/server/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/capacity-exporter/capacity-exporter/collector
            - github.com/capacity-exporter/capacity-exporter/internal/analysis
            - github.com/capacity-exporter/capacity-exporter/internal/kube
            - github.com/capacity-exporter/capacity-exporter/internal/state
            - github.com/capacity-exporter/capacity-exporter/internal/view
          deny:
            - *product
        observer:
          files: ["${config-path}/internal/observer/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/capacity-exporter/capacity-exporter/internal/kube
            - github.com/capacity-exporter/capacity-exporter/internal/observer
            - github.com/capacity-exporter/capacity-exporter/internal/source/prometheus
          deny:
            - *product
        reservation:
          files: ["${config-path}/reservation/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/capacity-exporter/capacity-exporter/reservation
          deny:
            - *product
        sources-through-app:
          files: ["${config-path}/capacity/**", "${config-path}/cmd/capacity-exporter/**", "${config-path}/collector/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/capacity-exporter/capacity-exporter/internal/source, desc: only internal/app imports the sources}
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      # A test's table may hold a long literal, which reads best whole.
      - {path: _test\.go, linters: [lll]}
formatters:
  enable: [gofmt, goimports]
