package main

import (
	"archive/tar"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

const checkout = "../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// commands are the binaries that tools/build.sh makes.
func commands(t *testing.T) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Join(checkout, "cmd"))
	must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// login is a keychain with one password.
type login authn.Basic

func (l login) Resolve(authn.Resource) (authn.Authenticator, error) { return (*authn.Basic)(&l), nil }

// newRelease compiles nothing: each binary holds the name of its architecture.
func newRelease(t *testing.T) release {
	return release{
		checkout: checkout, version: "1.2.3+build", revision: "abc", layoutDir: t.TempDir(),
		keychain: login{Username: "user", Password: "right"},
		compile: func(architecture, dir string) error {
			for _, command := range commands(t) {
				must(t, os.WriteFile(filepath.Join(dir, command), []byte(architecture), 0o700))
			}
			return nil
		},
	}
}

func build(t *testing.T, r release) (digest string) {
	t.Helper()
	written, err := r.run()
	must(t, err)
	_, digest, _ = strings.Cut(written, "@")
	return digest
}

func readLayout(t *testing.T, dir string) v1.ImageIndex {
	t.Helper()
	top, err := layout.ImageIndexFromPath(dir)
	must(t, err)
	manifest, err := top.IndexManifest()
	must(t, err)
	expect(t, "the images in the layout", len(manifest.Manifests), 1)
	index, err := top.ImageIndex(manifest.Manifests[0].Digest)
	must(t, err)
	return index
}

func imagesByPlatform(t *testing.T, index v1.ImageIndex) map[string]v1.Image {
	t.Helper()
	manifest, err := index.IndexManifest()
	must(t, err)
	images := map[string]v1.Image{}
	for _, descriptor := range manifest.Manifests {
		images[descriptor.Platform.String()], err = index.Image(descriptor.Digest)
		must(t, err)
	}
	return images
}

// regularFiles gives their content by absolute path, and checks that any user can read them and none but root write.
func regularFiles(t *testing.T, image v1.Image) map[string]string {
	t.Helper()
	archive := mutate.Extract(image)
	defer archive.Close()
	files, entries := map[string]string{}, tar.NewReader(archive)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		must(t, err)
		if header.Uid != 0 || header.Mode&0o066 != 0o044 || header.ModTime.Unix() != 0 {
			t.Errorf("%s has owner %d, mode %o and time %s", header.Name, header.Uid, header.Mode, header.ModTime)
		}
		if header.Typeflag == tar.TypeReg {
			content, err := io.ReadAll(entries)
			must(t, err)
			files["/"+header.Name] = string(content)
		}
	}
}

func TestTheLayoutHasAnImageForEachPlatform(t *testing.T) {
	r := newRelease(t)
	build(t, r)
	index := readLayout(t, r.layoutDir)
	must(t, validate.Index(index))
	images := imagesByPlatform(t, index)
	expect(t, "the platforms", slices.Sorted(maps.Keys(images)), []string{"linux/amd64", "linux/arm64"})
	for platform, image := range images {
		files := regularFiles(t, image)
		expect(t, "the binary for "+platform, files["/capacity-exporter"], path.Base(platform))
		hasRoots := x509.NewCertPool().AppendCertsFromPEM([]byte(files["/etc/ssl/certs/ca-certificates.crt"]))
		expect(t, "whether there are root certificates", hasRoots, true)

		manifest, err := image.Manifest()
		must(t, err)
		expect(t, "the media types",
			[]types.MediaType{manifest.MediaType, manifest.Config.MediaType, manifest.Layers[0].MediaType},
			[]types.MediaType{types.OCIManifestSchema1, types.OCIConfigJSON, types.OCILayer})
	}
}

func TestTheDigestDependsOnTheContentAlone(t *testing.T) {
	r := newRelease(t)
	first, compile := build(t, r), r.compile
	r.compile = func(architecture, dir string) error {
		binary, earlier := filepath.Join(dir, "capacity-exporter"), time.Now().Add(-time.Hour)
		return errors.Join(compile(architecture, dir), os.Chmod(binary, 0o777), os.Chtimes(binary, earlier, earlier))
	}
	expect(t, "the digest with other times and modes", build(t, r), first)

	r.compile = func(_, dir string) error { return compile("changed", dir) }
	changed := build(t, r)
	expect(t, "whether other binaries give the same digest", changed == first, false)
	stored, err := readLayout(t, r.layoutDir).Digest()
	must(t, err)
	expect(t, "the image in the layout", stored.String(), changed)
}

func TestTheDockerfileMakesTheSameImage(t *testing.T) {
	dockerfile, err := os.ReadFile(filepath.Join(checkout, "Dockerfile"))
	must(t, err)
	_, lastStage, _ := strings.Cut(string(dockerfile), "FROM scratch\n")
	want := v1.Config{Labels: map[string]string{
		"org.opencontainers.image.version": "1.2.3+build", "org.opencontainers.image.revision": "abc",
	}}
	var paths []string
	for line := range strings.Lines(lastStage) {
		instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		words := strings.Fields(rest)
		switch instruction {
		case "USER":
			want.User = rest
		case "ENV":
			want.Env = append(want.Env, rest)
		case "EXPOSE":
			want.ExposedPorts = map[string]struct{}{rest + "/tcp": {}}
		case "ENTRYPOINT":
			want.Entrypoint = []string{strings.Trim(rest, `["]`)}
		case "LABEL":
			for _, label := range words {
				key, value, _ := strings.Cut(label, "=")
				want.Labels[key] = value
			}
		case "COPY":
			paths = append(paths, copied(t, words[1:len(words)-1], words[len(words)-1])...)
		default:
			t.Errorf("the image has nothing for %q", line)
		}
	}

	r := newRelease(t)
	build(t, r)
	for platform, image := range imagesByPlatform(t, readLayout(t, r.layoutDir)) {
		config, err := image.ConfigFile()
		must(t, err)
		expect(t, "the settings for "+platform, config.Config, want)
		expect(t, "the files for "+platform,
			slices.Sorted(maps.Keys(regularFiles(t, image))), slices.Sorted(slices.Values(paths)))
	}
}

// copied lists the files that a COPY from the build stage makes.
func copied(t *testing.T, sources []string, dir string) (paths []string) {
	for _, source := range sources {
		names := []string{path.Base(source)}
		if source == "/out/" {
			names = commands(t)
		}
		for _, base := range names {
			paths = append(paths, path.Join(dir, base))
		}
	}
	return paths
}

func startRegistry(t *testing.T) (host string) {
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, password, _ := request.BasicAuth()
		if password != "right" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestPush(t *testing.T) {
	host := startRegistry(t)
	for given, stored := range map[string]string{
		"/team/exporter:mine": "/team/exporter:mine",
		"/team/exporter":      "/team/exporter:1.2.3_build",
	} {
		r := newRelease(t)
		r.pushTo = host + given
		digest := build(t, r)

		tag, err := name.NewTag(host + stored)
		must(t, err)
		pulled, err := remote.Index(tag, remote.WithAuthFromKeychain(r.keychain))
		must(t, err)
		must(t, validate.Index(pulled))
		got, err := pulled.Digest()
		must(t, err)
		expect(t, "the digest of "+stored, got.String(), digest)
	}
}

func TestARefusedPushKeepsTheLayout(t *testing.T) {
	r := newRelease(t)
	r.pushTo, r.keychain = startRegistry(t)+"/exporter", login{Username: "user", Password: "wrong"}
	_, err := r.run()
	if err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("got %v, want the registry's refusal", err)
	}
	must(t, validate.Index(readLayout(t, r.layoutDir)))
}

func TestBadInputIsRefusedBeforeCompiling(t *testing.T) {
	for _, test := range []struct{ version, pushTo, want string }{
		{"1", "capacity-exporter", "names no registry"},
		{"1", "team/capacity-exporter:1", "names no registry"},
		{"1", "localhost:5000/Team/exporter", "REGISTRY/NAME[:TAG]"},
		{"1", "https://localhost:5000/exporter", "REGISTRY/NAME[:TAG]"},
		{"1 2", "", "only letters"},
		{"", "", "only letters"},
	} {
		r := newRelease(t)
		r.version, r.pushTo = test.version, test.pushTo
		r.compile = func(_, _ string) error { return errors.New("compiled") }
		_, err := r.run()
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}
