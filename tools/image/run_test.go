//go:build e2e && linux

package main

import (
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
)

var builtLayout = flag.String("layout", "", "Run the image that make image wrote here, instead of a quicker build.")

// imageToRun is by default made of the exporter as the other tests compile it, linked statically.
// The release's own flags would compile every dependency again.
func imageToRun(t *testing.T) v1.Image {
	dir := *builtLayout
	if dir == "" {
		r := newRelease(t)
		r.compile = func(architecture, out string) error {
			if architecture != runtime.GOARCH {
				return nil
			}
			output, err := exec.Command("go", "build", "-C", checkout, "-o", out,
				"-ldflags=-s -w -linkmode=external -extldflags=-static", "./cmd/capacity-exporter").CombinedOutput()
			if err != nil {
				return fmt.Errorf("%w: %s", err, output)
			}
			return nil
		}
		build(t, r)
		dir = r.layoutDir
	}
	return imagesByPlatform(t, readLayout(t, dir))["linux/"+runtime.GOARCH]
}

func TestTheImageServesFromAReadOnlyRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can mount, chroot and become the image's user")
	}
	image, root := imageToRun(t), t.TempDir()
	must(t, os.Chmod(root, 0o755))
	unpack := exec.Command("tar", "-xp", "--no-same-owner", "-C", root)
	unpack.Stdin = mutate.Extract(image)
	must(t, unpack.Run())
	config, err := image.ConfigFile()
	must(t, err)

	for title, user := range map[string]string{"its own user": config.Config.User, "OpenShift's": "1000680000:0"} {
		t.Run(title, func(t *testing.T) {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			must(t, err)
			address := listener.Addr().String()
			must(t, listener.Close())

			command := append(config.Config.Entrypoint, "serve", "--demo", "--web.listen-address="+address)
			process := startInChroot(t, root, user, command)
			metrics := scrape(t, "http://"+address+"/metrics")
			expect(t, "whether nodes are exported", strings.Contains(metrics, "\ncapacity_node_allocatable{"), true)

			mounts, err := os.ReadFile(filepath.Join(process, "mounts"))
			must(t, err)
			mount := strings.Fields(string(mounts))
			flags, _, _ := strings.Cut(mount[3], ",")
			expect(t, "the first mount that it sees", mount[1]+" "+flags, "/ ro")
			status, err := os.ReadFile(filepath.Join(process, "status"))
			must(t, err)
			uid, _, _ := strings.Cut(user, ":")
			expect(t, "whether it runs as "+uid, strings.Contains(string(status), "\nUid:\t"+uid+"\t"), true)
		})
	}
}

// startInChroot runs a command as USER:GROUP, with root mounted read-only in a mount namespace of its own.
// It returns the process's directory in /proc.
func startInChroot(t *testing.T, root, user string, command []string) string {
	const script = `root=$1 user=$2; shift 2
		mount --bind -o ro "$root" "$root" && exec chroot --userspec="$user" "$root" "$@"`
	process := exec.CommandContext(t.Context(), "sh", append([]string{"-c", script, "sh", root, user}, command...)...)
	process.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	process.Stderr = t.Output()
	must(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() })
	return filepath.Join("/proc", strconv.Itoa(process.Process.Pid))
}

func scrape(t *testing.T, url string) string {
	client := http.Client{Timeout: time.Minute}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		response, err := client.Get(url)
		if err != nil && time.Now().Before(deadline) {
			continue
		}
		must(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		must(t, err)
		return string(body)
	}
}
