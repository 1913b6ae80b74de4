// Command image builds the container image without an engine. Run from the root of the
// checkout, it writes an OCI layout, and pushes it if it is given a name.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// release says what to build, and where it goes.
type release struct {
	checkout, version, revision string
	// layoutDir gets the OCI layout. pushTo is empty, or a name with or without a tag.
	layoutDir, pushTo string
	keychain          authn.Keychain
	// only is the one architecture to build for, or empty for all.
	only string
	// compile writes the binaries for an architecture into a directory.
	compile func(architecture, dir string) error
}

func main() {
	r := release{checkout: ".", keychain: authn.DefaultKeychain}
	flag.StringVar(&r.version, "version", "dev", "What --version shows, and the default tag.")
	flag.StringVar(&r.revision, "revision", "unknown", "The commit that is built.")
	flag.StringVar(&r.layoutDir, "out", "bin/image", "The directory for the OCI layout.")
	flag.StringVar(&r.pushTo, "push", "", "Where to push it, as REGISTRY/NAME[:TAG].")
	binaries := flag.String("binaries", "", "Compile nothing, and take this machine's binaries from this directory.")
	flag.Parse()
	r.version = strings.TrimPrefix(r.version, "v")
	r.compile = r.runBuildScript
	if *binaries != "" {
		r.only = runtime.GOARCH
		r.compile = func(_, dir string) error { return os.CopyFS(dir, os.DirFS(*binaries)) }
	}

	written, err := r.run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
	fmt.Println(written)
}

// run returns the place and digest of the image. It checks its input first, since compiling takes minutes.
func (r release) run() (string, error) {
	if !regexp.MustCompile(`^\w[\w.+-]{0,127}$`).MatchString(r.version) {
		return "", fmt.Errorf("the version %q may hold only letters, digits and . + _ -", r.version)
	}
	// A tag cannot hold a plus. Helm makes the same change.
	tag := strings.ReplaceAll(r.version, "+", "_")
	destination, err := parseDestination(r.pushTo, tag)
	if err != nil {
		return "", err
	}
	index, err := r.buildIndex()
	if err != nil {
		return "", err
	}
	digest, err := index.Digest()
	if err != nil {
		return "", err
	}
	if err := writeLayout(r.layoutDir, index, tag); err != nil {
		return "", fmt.Errorf("write %s: %w", r.layoutDir, err)
	}
	if destination == nil {
		return fmt.Sprintf("%s:%s@%s", r.layoutDir, tag, digest), nil
	}
	if err := remote.WriteIndex(destination, index, remote.WithAuthFromKeychain(r.keychain)); err != nil {
		return "", fmt.Errorf("the image is in %s, but the push to %s failed: %w", r.layoutDir, destination.Name(), err)
	}
	return fmt.Sprintf("%s@%s", destination.Name(), digest), nil
}

// parseDestination returns nil for no name. It never assumes Docker Hub: nothing goes where the user did not say.
func parseDestination(text, defaultTag string) (name.Reference, error) {
	if text == "" {
		return nil, nil
	}
	tag, err := name.NewTag(text, name.WithDefaultRegistry(""), name.WithDefaultTag(defaultTag))
	if err != nil {
		return nil, fmt.Errorf("%q is not of the form REGISTRY/NAME[:TAG]: %w", text, err)
	}
	if tag.RegistryStr() == "" {
		return nil, fmt.Errorf("%q names no registry: write it as registry.example.com/%s", text, text)
	}
	return tag, nil
}

// runBuildScript compiles as the Dockerfile and the archives do.
func (r release) runBuildScript(architecture, dir string) error {
	fmt.Fprintf(os.Stderr, "Building for linux/%s\n", architecture)
	script := exec.Command("tools/build.sh", dir)
	script.Dir, script.Stderr = r.checkout, os.Stderr
	script.Env = append(os.Environ(),
		"GOOS=linux", "GOARCH="+architecture, "VERSION="+r.version, "REVISION="+r.revision)
	return script.Run()
}

// writeLayout leaves the index as the only image in a directory.
func writeLayout(dir string, index v1.ImageIndex, tag string) error {
	path, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	refName := map[string]string{"org.opencontainers.image.ref.name": tag}
	return path.AppendIndex(index, layout.WithAnnotations(refName))
}
