// Package dump reads Kubernetes objects from the files that people have, as a
// stream, and writes snapshots.
package dump

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source"
)

// The limits. A dump of 5,000 nodes is about 3 GiB, and etcd holds no object over 1.5 MiB.
const (
	maxFileBytes   = 8 << 30
	maxObjectBytes = 16 << 20
	// maxUntypedBytes bounds the items held back while their list's kind is still to come.
	maxUntypedBytes = 2 << 30
	maxListDepth    = 8
)

var (
	errFileTooLarge   = errors.New("larger than the limit of 8 GiB")
	errObjectTooLarge = errors.New("an object is larger than the limit of 16 MiB")
)

// Reader reads objects of some kinds from files, and skips the other kinds.
type Reader struct {
	Kinds []kube.Kind
	// OtherKind, if it is set, is asked about each kind that is not in Kinds. An *unstructured.Unstructured from the
	// New of the kind that it returns holds every field. Such an object need not have a name.
	OtherKind func(apiVersion, kind string) (kube.Kind, bool)
	// Sink gets each object in the order of the file. A typed list marks its kind as synced, even if it is empty.
	Sink source.Sink
	Warn func(message string)
}

// ReadFile reads the file at path.
func (r Reader) ReadFile(path string) error {
	file, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", path, pathErr.Err)
	}
	defer file.Close()
	switch info, err := file.Stat(); {
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s: is a directory: name each file in it", path)
	case info.Size() > maxFileBytes:
		return fmt.Errorf("%s: %w", path, errFileTooLarge)
	}
	return r.Read(path, file)
}

// Read reads one stream of JSON or YAML documents. Its errors begin with name.
func (r Reader) Read(name string, raw io.Reader) error {
	f := &file{Reader: r}
	if err := f.read(raw); err != nil {
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("the file is cut short")
		}
		return fmt.Errorf("%s: %w", name, err)
	}
	if f.clusterInfo && f.podLists <= 2 {
		r.Warn(name + " comes from kubectl cluster-info dump, which without -A holds only the pods of " +
			"kube-system and one other namespace: requests will read too low")
	}
	return nil
}

// file is the state of reading one stream.
type file struct {
	Reader
	documents   int
	podLists    int
	clusterInfo bool
	decoder     objectDecoder
}

func (f *file) read(raw io.Reader) error {
	text, err := openText(raw)
	if err != nil {
		return err
	}
	lines := &lineReader{text: text}
	if startsWithJSON(text) {
		err = f.readJSON(lines)
	} else {
		err = f.readYAML(lines)
	}
	f.clusterInfo = f.clusterInfo || lines.sawLogs
	if err == nil && f.documents == 0 {
		return errors.New("is empty: it holds no JSON or YAML document")
	}
	return err
}

// startsWithJSON tells JSON from YAML, whose flow style also opens with a brace but leaves keys unquoted.
func startsWithJSON(text *bufio.Reader) bool {
	head, _ := text.Peek(4096)
	head = bytes.TrimSpace(head)
	inner := bytes.TrimLeft(head, "[{ \t\r\n")
	return len(inner) < len(head) && (len(inner) == 0 || bytes.ContainsAny(inner[:1], `"}]`))
}
