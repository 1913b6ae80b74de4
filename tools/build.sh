#!/usr/bin/env bash
# Builds the static binaries of the image and of the archives into a directory.
# GOOS and GOARCH choose the platform; VERSION and REVISION are what --version shows.
set -euo pipefail

out=${1:?usage: tools/build.sh DIRECTORY}
stamp=github.com/prometheus/common/version

CGO_ENABLED=0 go build -trimpath -o "$out/" \
  -ldflags "-s -w -X $stamp.Version=${VERSION:-dev} -X $stamp.Revision=${REVISION:-unknown}" ./cmd/...
