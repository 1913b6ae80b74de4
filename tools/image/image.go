package main

import (
	"archive/tar"
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// epoch is the time of everything in the image, so that its digest depends on the content alone.
var epoch = time.Unix(0, 0).UTC()

// file is an entry of the image's one layer. A directory's path ends in a slash.
type file struct {
	path    string
	mode    int64
	content []byte
}

func (r release) buildIndex() (v1.ImageIndex, error) {
	index := mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	for _, architecture := range []string{"amd64", "arm64"} {
		if r.only != "" && r.only != architecture {
			continue
		}
		platform := v1.Platform{OS: "linux", Architecture: architecture}
		image, err := r.buildImage(platform)
		if err != nil {
			return nil, fmt.Errorf("build for %s: %w", platform, err)
		}
		entry := mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &platform}}
		index = mutate.AppendManifests(index, entry)
	}
	return index, nil
}

func (r release) buildImage(platform v1.Platform) (v1.Image, error) {
	files, err := r.files(platform.Architecture)
	if err != nil {
		return nil, err
	}
	layer, err := newLayer(files)
	if err != nil {
		return nil, err
	}
	scratch := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	configured, err := mutate.ConfigFile(scratch, &v1.ConfigFile{
		OS: platform.OS, Architecture: platform.Architecture, Created: v1.Time{Time: epoch},
		RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			// A number, or the kubelet could not check runAsNonRoot.
			User:       "65532:65532",
			Entrypoint: []string{"/capacity-exporter"},
			// A published port does not reach loopback, where the exporter would otherwise listen.
			Env:          []string{"CAPACITY_EXPORTER_LISTEN_ADDRESS=:9847"},
			ExposedPorts: map[string]struct{}{"9847/tcp": {}},
			Labels: map[string]string{
				"org.opencontainers.image.title":    "capacity-exporter",
				"org.opencontainers.image.licenses": "Apache-2.0",
				"org.opencontainers.image.version":  r.version,
				"org.opencontainers.image.revision": r.revision,
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.Append(configured, mutate.Addendum{Layer: layer, History: v1.History{Created: v1.Time{Time: epoch}}})
}

// files are open to every user, since OpenShift picks one of its own.
func (r release) files(architecture string) ([]file, error) {
	license, err := os.ReadFile(filepath.Join(r.checkout, "LICENSE"))
	if err != nil {
		return nil, err
	}
	files := []file{
		{path: "LICENSE", mode: 0o644, content: license},
		{path: "etc/", mode: 0o755},
		{path: "etc/ssl/", mode: 0o755},
		{path: "etc/ssl/certs/", mode: 0o755},
		{path: "etc/ssl/certs/ca-certificates.crt", mode: 0o644, content: rootCertificates()},
	}

	dir, err := os.MkdirTemp("", "image")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := r.compile(architecture, dir); err != nil {
		return nil, err
	}
	binaries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, binary := range binaries {
		content, err := os.ReadFile(filepath.Join(dir, binary.Name()))
		if err != nil {
			return nil, err
		}
		files = append(files, file{path: binary.Name(), mode: 0o755, content: content})
	}
	return files, nil
}

// rootCertificates are Mozilla's, as go.mod pins them. The builder's own differ between machines, and may hold
// private ones. A root that is trusted only under a constraint is left out, since PEM cannot carry that.
func rootCertificates() []byte {
	var text []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}

func newLayer(files []file) (v1.Layer, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, f := range files {
		header := &tar.Header{
			Typeflag: tar.TypeReg, Name: f.path, Mode: f.mode, Size: int64(len(f.content)), ModTime: epoch,
		}
		if strings.HasSuffix(f.path, "/") {
			header.Typeflag = tar.TypeDir
		}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(f.content); err != nil {
			return nil, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}
