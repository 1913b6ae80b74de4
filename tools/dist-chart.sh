#!/usr/bin/env bash
# Packages the chart of a release into a directory, with that release's image as its default. It needs helm.
set -euo pipefail

usage="usage: VERSION=1.2.3 IMAGE=REGISTRY/NAME tools/dist-chart.sh DIRECTORY"
out=${1:?$usage} version=${VERSION:?$usage} image=${IMAGE:?$usage}
version=${version#v}
if [[ ! $image =~ ^[a-z0-9.:-]+/[a-z0-9./_-]+$ ]]; then
  echo "tools/dist-chart.sh: IMAGE must be REGISTRY/NAME, in lower case and with no tag" >&2
  exit 2
fi

chart=$(dirname "$0")/../deploy/helm/capacity-exporter
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cp -R "$chart" "$stage/"
# The registry stands apart, so that global.imageRegistry can name a mirror in its place.
sed "/^image:/,/^[a-z]/ {
  /# In a checkout/d
  s|^  registry: .*|  registry: ${image%%/*}|
  s|^  repository: .*|  repository: ${image#*/}|
}" "$chart/values.yaml" >"$stage/capacity-exporter/values.yaml"
helm package "$stage/capacity-exporter" --version "$version" --app-version "$version" --destination "$out"
