// Package dump reads Kubernetes objects from the files that people have, as a
// stream, and writes snapshots.
package dump

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source"
	"github.com/capacity-exporter/capacity-exporter/internal/source/wire"
)

var (
	errCutShort = errors.New("the file is cut short")
	errEmpty    = errors.New("is empty: it holds no JSON or YAML document")
)

// Reader reads objects of some kinds from files, and skips the other kinds.
type Reader struct {
	Kinds []kube.Kind
	// OtherKind, if it is set, is asked about each kind that is not in Kinds. An *unstructured.Unstructured from the
	// New of the kind that it returns holds every field. Such an object need not have a name.
	OtherKind func(apiVersion, kind string) (kube.Kind, bool)
	// Sink gets each object in the order of the file. A typed list marks its kind as synced, even if it is empty.
	Sink source.Sink
	// FactsOf is set if the sink takes reduced objects (see source.Sink), and is how the sink would read a pod.
	FactsOf kube.FactsFunc
	// NeedsOnlySums, which may be nil, says that the sink keeps no pod's details.
	NeedsOnlySums func() bool
	Warn          func(message string)
	// Starting, if it is set, is told the name of each Input before it is read.
	Starting func(name string)
}

// Input is a file or a directory of Kubernetes objects.
type Input struct {
	// Name is its path, or with a Reader what to call it.
	Name   string
	Reader io.Reader
}

// ReadAll reads inputs that together hold one cluster or manifest. Its errors begin with the name of a file.
func (r Reader) ReadAll(inputs []Input) error {
	all := &reading{Reader: r, identities: newIdentities(), pages: pages{lists: map[pagedListKey]*pagedList{}}}
	all.wire.FactsOf, all.wire.NeedsOnlySums = r.FactsOf, r.NeedsOnlySums
	all.windowBuffer = make([]byte, windowBytes)
	for _, input := range inputs {
		if r.Starting != nil {
			r.Starting(input.Name)
		}
		if err := all.readInput(input); err != nil {
			return err
		}
	}
	return all.pages.checkComplete()
}

// reading is what is remembered from one file to the next.
type reading struct {
	Reader
	decoder    objectDecoder
	identities identities
	pages      pages
	wire       wire.Reader
	// windowBuffer serves one file at a time.
	windowBuffer []byte

	// podLists and clusterInfo are of the current Input.
	podLists    int
	clusterInfo bool
}

func (r *reading) readInput(input Input) error {
	r.podLists, r.clusterInfo = 0, false
	f := &file{reading: r, name: input.Name}
	var err error
	switch {
	case input.Reader != nil:
		err = f.read(input.Reader)
	case isDirectory(input.Name):
		err = r.readDirectory(input.Name)
	default:
		err = f.openAndRead()
	}
	if err == nil && r.clusterInfo && r.podLists <= 2 {
		r.Warn(input.Name + " comes from kubectl cluster-info dump, which without -A holds only the pods of " +
			"kube-system and one other namespace: requests will read too low")
	}
	return err
}

// file is the state of reading one stream.
type file struct {
	*reading
	name string
	// head is the start of the text.
	head    []byte
	window  window
	limiter objectLimiter
	// buffers are reused for the members of the documents at each depth.
	buffers      [maxListDepth + 2][]byte
	untypedBytes int64

	documents, objects int
}

func (f *file) openAndRead() error {
	opened, err := os.Open(f.name)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", f.name, pathErr.Err)
	}
	defer opened.Close()
	if info, err := opened.Stat(); err == nil && info.Size() > maxFileBytes {
		return fmt.Errorf("%s: %w", f.name, errFileTooLarge)
	}
	return f.read(opened)
}

func (f *file) read(raw io.Reader) error {
	if err := f.readText(raw); err != nil {
		return fmt.Errorf("%s: %w", f.name, f.explain(err))
	}
	return nil
}

func (f *file) readText(raw io.Reader) error {
	text, err := openText(raw)
	if err != nil {
		return err
	}
	lines := &lineReader{text: text}
	f.head = lines.skipPreamble()
	if startsWithJSON(f.head) {
		err = f.readDocuments(&jsonText{lines: lines, breaks: lines.line})
	} else {
		err = f.readDocuments(newYAMLText(lines))
	}
	f.clusterInfo = f.clusterInfo || lines.sawLogs
	switch {
	case err != nil:
		return err
	case f.documents == 0:
		return errEmpty
	}
	return f.identities.endListing(f.name)
}

// usualFirstLine matches the lines that a dump or a manifest begins with.
var usualFirstLine = regexp.MustCompile(`^\s*([-#%{]|\[\s*([{\[]|$)|["']?[a-z][A-Za-z_]*["']?:(\s|$)|$)`)

// explain adds the cause that the start of a file shows, and that a parser's error would not name.
func (f *file) explain(err error) error {
	firstLine := f.head
	if end := indexLineEnd(firstLine); end >= 0 {
		firstLine = firstLine[:end]
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errCutShort
	case f.documents > 0 || f.objects > 0:
		return err
	case isArchive(f.head):
		return errors.New("is an archive: unpack it, and name the directory or file that comes out")
	case bytes.Contains(f.head, []byte(":\u00a0")):
		return fmt.Errorf("%w (a no-break space follows a key: use a plain one)", err)
	case !usualFirstLine.Match(firstLine) && !failure.Match(firstLine):
		return fmt.Errorf("%w (the file begins with %.80q: remove what is not JSON or YAML)", err, firstLine)
	}
	return err
}

// isArchive knows zip and tar.
func isArchive(head []byte) bool {
	const tarMagicOffset = 257
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) ||
		bytes.HasPrefix(head[min(tarMagicOffset, len(head)):], []byte("ustar"))
}
