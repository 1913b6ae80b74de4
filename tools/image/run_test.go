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
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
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
	image, root := imageToRun(t), t.TempDir()
	must(t, os.Chmod(root, 0o755))
	unpack := exec.Command("tar", "-xp", "--no-same-owner", "-C", root)
	unpack.Stdin = mutate.Extract(image)
	must(t, unpack.Run())
	config, err := image.ConfigFile()
	must(t, err)

	help := exec.Command(filepath.Join(root, config.Config.Entrypoint[0]), "serve", "--help")
	help.Env = config.Config.Env
	flags, err := help.Output()
	must(t, err)
	expect(t, "whether it listens on every interface", strings.Contains(string(flags), "--web.listen-address=:9847"), true)

	for title, user := range map[string]string{"its own user": config.Config.User, "OpenShift's": "1000680000:0"} {
		t.Run(title, func(t *testing.T) {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			must(t, err)
			address := listener.Addr().String()
			must(t, listener.Close())

			command := slices.Concat(config.Config.Entrypoint, []string{"serve", "--demo", "--web.listen-address=" + address})
			process := startInChroot(t, root, user, command)
			metrics := scrape(t, "http://"+address+"/metrics")
			expect(t, "whether nodes are exported", strings.Contains(metrics, "\ncapacity_node_allocatable{"), true)

			mounts, err := os.ReadFile(filepath.Join(process, "mounts"))
			must(t, err)
			mount := strings.Fields(string(mounts))
			flags, _, _ := strings.Cut(mount[3], ",")
			expect(t, "the first mount that it sees", mount[1]+" "+flags, "/ ro")
			uid, _, _ := strings.Cut(user, ":")
			expect(t, "its user", userOf(t, process), uid)
		})
	}
}

// startInChroot runs a command as USER:GROUP, with root mounted read-only in a mount namespace of its own.
// It returns the process's directory in /proc.
func startInChroot(t *testing.T, root, user string, command []string) string {
	uid, gid, _ := strings.Cut(user, ":")
	asRoot, asUser := []string{"--mount"}, []string{"--setuid=" + uid, "--setgid=" + gid}
	if os.Geteuid() != 0 {
		// Anyone but root can mount, and be another user, only in a user namespace.
		asRoot, asUser = []string{"--mount", "--map-root-user"}, []string{"--map-user=" + uid, "--map-group=" + gid}
	}
	const script = `mount --bind -o ro "$0" "$0" && exec unshare --root="$0" "$@"`
	arguments := slices.Concat(asRoot, []string{"sh", "-c", script, root}, asUser, command)
	process := exec.CommandContext(t.Context(), "unshare", arguments...)
	process.Stderr = t.Output()
	must(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() })
	return filepath.Join("/proc", strconv.Itoa(process.Process.Pid))
}

// userOf gives a process's user as it sees it.
func userOf(t *testing.T, process string) string {
	file, pattern := "status", `Uid:\s+(\d+)`
	if os.Geteuid() != 0 {
		file, pattern = "uid_map", `(\d+)`
	}
	text, err := os.ReadFile(filepath.Join(process, file))
	must(t, err)
	return regexp.MustCompile(pattern).FindStringSubmatch(string(text))[1]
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
