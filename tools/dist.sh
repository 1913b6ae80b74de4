#!/usr/bin/env bash
# Builds an archive for each OS/ARCH given (by default, those below) into dist/, with checksums and a krew manifest.
# VERSION names the release; by default git describes it. REPOSITORY_URL is the repository that will publish it.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() {
  echo "tools/dist.sh: $*" >&2
  exit 2
}

[ $# -gt 0 ] || set -- {linux,darwin,windows}/{amd64,arm64}
known=$(go tool dist list)
for platform in "$@"; do
  grep -qxF -- "$platform" <<<"$known" || fail "$platform is not a platform: see go tool dist list"
  [[ $platform != windows/* ]] || command -v zip >/dev/null || fail "zip is needed for $platform"
done

VERSION=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo dev)}
VERSION=${VERSION#v}
[[ $VERSION =~ ^[0-9A-Za-z.+_-]+$ ]] || fail "VERSION may hold only letters, digits and . + _ -"
REVISION=$(git rev-parse HEAD 2>/dev/null || echo unknown)
export VERSION REVISION
repository=${REPOSITORY_URL:-}
repository=${repository%/}
[[ -z $repository || $repository =~ ^https?://[0-9A-Za-z.:/_-]+$ ]] ||
  fail "REPOSITORY_URL must be like https://github.com/OWNER/NAME"

checksum=(sha256sum)
command -v sha256sum >/dev/null || checksum=(shasum -a 256)

# The bundle keeps its layout, for the chart, the kustomizations and the docs refer to each other by path.
copy_bundle() {
  find LICENSE ./*.md docs deploy alerts dashboards \
    \( -name testdata -o -path deploy/compose -o -path dashboards/screenshots \) -prune -o \
    -type f ! -name '*.go' ! -name go.mod ! -name go.sum -print |
    tar -cf - -T - | tar -xf - -C "$1"
}

krew_header() {
  # krew takes only a semantic version, and a commit with no tag has none.
  local version=$VERSION
  [[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+([-+].+)?$ ]] || version=0.0.0-dev
  cat <<EOF
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: capacity-exporter
spec:
  version: v$version
  homepage: "$repository"
  shortDescription: Show how full nodes are and what still fits
  description: |
    Shows requests, limits and usage by node, pool or namespace, why a node
    reads over 100%, and whether a pod or a rollout fits. It only reads.
  platforms:
EOF
}

# krew_platform OS ARCH DIRECTORY ARCHIVE. With no repository, krew's --archive has to name the file.
krew_platform() {
  local program=capacity-exporter sum
  [ "$1" != windows ] || program+=.exe
  sum=$("${checksum[@]}" <"$dist/$4")
  cat <<EOF
  - selector:
      matchLabels: {os: $1, arch: $2}
    uri: ${repository:+$repository/releases/download/v$VERSION/}$4
    sha256: "${sum%% *}"
    files:
    - {from: $3/$program, to: .}
    - {from: $3/LICENSE, to: .}
    bin: $program
EOF
}

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
dist=$PWD/dist
rm -rf "$dist"
mkdir "$dist"

krew_header >"$stage/krew.yaml"
for platform in "$@"; do
  os=${platform%/*} arch=${platform#*/}
  name=capacity-exporter-$VERSION.$os-$arch
  echo "Building for $platform" >&2
  GOOS=$os GOARCH=$arch tools/build.sh "$stage/$name"
  copy_bundle "$stage/$name"
  if [ "$os" = windows ]; then
    archive=$name.zip
    (cd "$stage" && zip -qr "$dist/$archive" "$name")
  else
    archive=$name.tar.gz
    tar -czf "$dist/$archive" -C "$stage" "$name"
  fi
  krew_platform "$os" "$arch" "$name" "$archive" >>"$stage/krew.yaml"
done

cd "$dist"
mv "$stage/krew.yaml" capacity-exporter.yaml
"${checksum[@]}" capacity-exporter-* | tee sha256sums.txt
