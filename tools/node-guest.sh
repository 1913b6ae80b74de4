#!/usr/bin/env bash
# Builds the virtual machine of the tests on a real node into a directory: a kernel, an initramfs, and a disk with
# containerd and this kubelet. It needs Debian 12 on amd64, and installs nothing.
set -euo pipefail

out=${1:?usage: tools/node-guest.sh DIRECTORY KUBELET}
kubelet=${2:?usage: tools/node-guest.sh DIRECTORY KUBELET}
PATH=$PATH:/usr/sbin:/sbin
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
chmod 755 .

download() {
  local kernel
  kernel=$(apt-cache depends linux-image-cloud-amd64 | awk '$1 == "Depends:" { print $2; exit }')
  apt-get download -qq -o APT::Sandbox::User=root "$kernel" busybox-static containerd containernetworking-plugins \
    crun libyajl2 libseccomp2
}
download 2>/dev/null || { apt-get update -qq && download; }
for package in *.deb; do dpkg -x "$package" debian; done

# unpacked PATTERN finds a file of the kernel, whose paths hold its version.
unpacked() { find "$work/debian" -type f -name "$1" -print -quit | grep .; }
busybox=$(find "$work/debian" -path '*/bin/busybox')

with_busybox() {
  mkdir -p "$1"/{bin,dev,etc,proc,sys,tmp}
  cp "$busybox" "$1/bin/"
  for applet in $("$busybox" --list); do [ "$applet" = busybox ] || ln -s busybox "$1/bin/$applet"; done
}

# The initramfs loads the drivers.
with_busybox initramfs
mkdir initramfs/{modules,disk}
for module in virtio virtio_ring virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci virtio_blk \
  failover net_failover virtio_net overlay veth; do
  cp "$(unpacked "$module.ko")" initramfs/modules/
done
cat >initramfs/init <<'END'
#!/bin/sh -e
mount -t devtmpfs dev /dev
mkdir -p /lib/modules
mv /modules "/lib/modules/$(uname -r)"
depmod
modprobe -a virtio_pci virtio_blk virtio_net overlay veth
until [ -b /dev/vda ]; do sleep 1; done
mount -t ext4 /dev/vda /disk
exec switch_root /disk /init
END
chmod +x initramfs/init

# One image is both the sandbox and the workload.
with_busybox layer
mkdir image
tar -C layer --owner=0 --group=0 -cf image/layer.tar .
cat >image/config.json <<END
{"architecture": "amd64", "os": "linux", "config": {"Env": ["PATH=/bin"], "Cmd": ["sleep", "1000d"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <image/layer.tar | cut -d' ' -f1)"]}}
END
echo '[{"Config": "config.json", "RepoTags": ["test.invalid/busybox:1"], "Layers": ["layer.tar"]}]' >image/manifest.json

with_busybox disk
mkdir -p disk/{run,var/log,opt/cni/bin}
tar -C image -cf disk/busybox.tar manifest.json config.json layer.tar
cp "$kubelet" disk/bin/kubelet
cp debian/usr/bin/{containerd,containerd-shim-runc-v2,ctr} disk/bin/
# It does runc's job in a fraction of the instructions, and each of them is emulated.
cp debian/usr/bin/crun disk/bin/runc
cp debian/usr/lib/cni/{ptp,host-local,loopback} disk/opt/cni/bin/
mkdir disk/{lib,lib64}
LD_LIBRARY_PATH=$work/debian/usr/lib/x86_64-linux-gnu ldd disk/bin/{kubelet,containerd,runc} |
  grep -o '[[:space:]]/[^ ]*' | sort -u | xargs -n1 cp -Lf -t disk/lib
mv disk/lib/ld-linux-x86-64.so.2 disk/lib64/
# The tests do the rest through port 2222, which takes a script in base64 on one line, and then its input.
cat >disk/init <<'END'
#!/bin/sh -e
export PATH=/bin
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mkdir /dev/pts
mount -t devpts pts /dev/pts
mount -t tmpfs run /run
mount -t cgroup2 cgroup /sys/fs/cgroup
mount --make-rshared /
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
ip route add default via 10.0.2.2
nc -ll -p 2222 -e /bin/run-script &
while :; do sleep 1000d; done
END
cat >disk/bin/run-script <<'END'
#!/bin/sh
read -r script
sh -ec "$(echo "$script" | base64 -d)" 2>&1
echo "exit $?"
END
chmod +x disk/init disk/bin/run-script

mkdir -p "$out"
cp "$(unpacked 'vmlinuz-*')" "$out/vmlinuz"
cp "$busybox" "$out/busybox"
(cd initramfs && find . | "$busybox" cpio -o -H newc -R 0:0 2>/dev/null) >"$out/initramfs"
rm -f "$out/disk"
mke2fs -q -t ext4 -m 0 -d disk "$out/disk" 2G >/dev/null
