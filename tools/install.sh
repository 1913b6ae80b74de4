#!/usr/bin/env bash
# Installs the named test tools into .tools/bin, unless they are there already.
# None of them reaches the product's binary.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
bin=$root/.tools/bin
mkdir -p "$bin"

fail() {
  echo "tools/install.sh: $*" >&2
  exit 1
}

# from_conda PREFIX "PROGRAM..." PACKAGE...
from_conda() {
  local prefix=$root/.tools/$1 programs=$2 program
  shift 2
  command -v micromamba >/dev/null || fail "micromamba is needed to install $* from conda-forge"
  [ -d "$prefix/conda-meta" ] || micromamba create -y -q -p "$prefix" --override-channels -c conda-forge "$@"
  for program in $programs; do ln -sf "$prefix/bin/$program" "$bin/$program"; done
}

# from_debian PROGRAM [PACKAGE] unpacks rather than installs, so that no service starts.
from_debian() {
  local found package=${2:-$1} dir=$root/.tools/debian
  if found=$(command -v "$1"); then
    ln -sf "$found" "$bin/$1"
    return
  fi
  command -v apt-get >/dev/null || fail "put $1 on PATH (only Debian's package is fetched for you)"
  mkdir -p "$dir"
  [ -x "$dir/usr/bin/$1" ] || (
    cd "$dir"
    apt-get download -qq "$package" 2>/dev/null || { apt-get update -qq && apt-get download -qq "$package"; }
    dpkg -x "$package"_*.deb .
  )
  ln -sf "$dir/usr/bin/$1" "$bin/$1"
}

# Chromium needs too many libraries to be unpacked, so it is installed, and only by root.
browser() {
  local found
  if ! found=$(command -v "${CHROMIUM:-chromium}"); then
    [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null || fail 'put chromium on PATH, or name it in $CHROMIUM'
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-liberation >/dev/null
    found=$(command -v chromium)
  fi
  ln -sf "$found" "$bin/chromium"
}

# So does qemu.
emulator() {
  local program=qemu-system-x86_64
  if ! command -v $program >/dev/null; then
    [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null || fail "put $program on PATH"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends qemu-system-x86 e2fsprogs >/dev/null
  fi
  ln -sf "$(command -v $program)" "$bin/$program"
}

# The guest is a directory, which is linked only once it is whole.
node_guest() {
  from_conda kubernetes kubelet kubernetes-server=1.34.3 kubernetes-client=1.34.3
  "$root/tools/node-guest.sh" "$root/.tools/node-guest" "$bin/kubelet"
  ln -sfn "$root/.tools/node-guest" "$bin/node-guest"
}

# from_module PROGRAM [FLAG...] builds the one tool that tools/PROGRAM/go.mod pins.
from_module() {
  (cd "$root/tools/$1" && go build -ldflags='-s -w' "${@:2}" -o "$bin/$1" "$(go list tool)")
}

kubernetes() {
  local programs="kube-apiserver kube-controller-manager kube-scheduler kubectl" program
  if [ -z "${KUBEBUILDER_ASSETS:-}" ]; then
    [ -x "$bin/kube-scheduler" ] || from_conda kubernetes "$programs" kubernetes-server=1.34.3 kubernetes-client=1.34.3
    return
  fi
  for program in $programs; do
    [ -x "$KUBEBUILDER_ASSETS/$program" ] || [ -x "$bin/$program" ] ||
      from_conda kubernetes "$programs" kubernetes-server=1.34.3 kubernetes-client=1.34.3
  done
}

for tool in "$@"; do
  [ ! -x "$bin/$tool" ] || continue
  case $tool in
    kubernetes) kubernetes ;;
    golangci-lint) from_conda lint golangci-lint golangci-lint=2.12.2 ;;
    actionlint) from_conda actionlint actionlint actionlint=1.7.12 ;;
    zip) from_debian zip ;;
    prometheus) from_debian prometheus ;;
    promtool) from_debian promtool prometheus ;;
    chromium) browser ;;
    qemu-system-x86_64) emulator ;;
    node-guest) node_guest ;;
    docker-compose) from_conda compose docker-compose docker-compose=5.5.1 ;;
    helm) from_conda helm helm kubernetes-helm=4.2.0 ;;
    etcd | kube-state-metrics) from_module "$tool" ;;
    # These take far longer to compile than they ever run, so they are not optimised.
    alertmanager | karpenter | krew | metrics-server) from_module "$tool" -gcflags='all=-N -l -dwarf=false' ;;
    *) fail "unknown tool $tool" ;;
  esac
done
