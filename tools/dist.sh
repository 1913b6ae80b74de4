#!/usr/bin/env bash
# Builds an archive for each OS/ARCH given (by default, those below) into dist/, with their checksums.
# VERSION names the release; by default git describes it.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() {
  echo "tools/dist.sh: $*" >&2
  exit 2
}

[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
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

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
dist=$PWD/dist
rm -rf "$dist"
mkdir "$dist"

for platform in "$@"; do
  os=${platform%/*} arch=${platform#*/}
  name=capacity-exporter-$VERSION.$os-$arch
  GOOS=$os GOARCH=$arch tools/build.sh "$stage/$name"
  # The bundle keeps its layout, for the kustomizations and the docs refer to each other by path.
  find LICENSE README.md docs deploy/kustomize alerts dashboards -type f \
    ! -name '*.go' ! -name go.mod ! -name go.sum ! -path '*/testdata/*' |
    tar -cf - -T - | tar -xf - -C "$stage/$name"
  if [ "$os" = windows ]; then
    (cd "$stage" && zip -qr "$dist/$name.zip" "$name")
  else
    tar -czf "$dist/$name.tar.gz" -C "$stage" "$name"
  fi
done

cd "$dist"
checksum=(sha256sum)
command -v sha256sum >/dev/null || checksum=(shasum -a 256)
"${checksum[@]}" capacity-exporter-* | tee sha256sums.txt
