package dump

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	errNotKubernetes = errors.New("not a Kubernetes object")
	errNoKind        = fmt.Errorf("%w: it has no kind", errNotKubernetes)
	errNotAnObject   = fmt.Errorf(
		"%w or list: expected the JSON or YAML that kubectl get -o json|yaml writes", errNotKubernetes)
)

type header struct{ apiVersion, kind string }

func (h header) isList() bool { return strings.HasSuffix(h.kind, "List") }

// itemHeader is what the items of a typed list are: a PodList holds Pods.
func (h header) itemHeader() header { return header{h.apiVersion, strings.TrimSuffix(h.kind, "List")} }

// document is one object or list, at the top of a file or within a list. A list's items are handed on as they are read.
type document struct {
	header
	file  *file
	depth int

	hasItems bool
	items    int64
	// members holds the JSON of everything but items.
	members []byte
	// untyped holds the items that came without a kind before their list's did.
	untyped [][]byte
}

// readDocument reads the next value, which is an item of list unless that is nil.
func (f *file) readDocument(decoder *jsontext.Decoder, list *document) error {
	f.limiter.reset()
	d := document{file: f}
	if list != nil {
		d.depth = list.depth + 1
	}
	d.members = f.buffers[d.depth][:0]
	d.members = append(d.members, '{')
	if err := d.scan(decoder); err != nil {
		return err
	}
	d.members = append(d.members, '}')
	f.buffers[d.depth] = d.members
	f.limiter.reset()

	switch {
	case d.hasItems || d.isList():
		return d.finishList()
	case d.kind != "" || list == nil:
		return f.putObject(d.header, d.members)
	case list.kind != "":
		return f.putObject(list.itemHeader(), d.members)
	}
	return list.holdUntyped(d.members)
}

func (d *document) scan(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() == '[' {
		return d.scanItems(decoder)
	}
	token, err := decoder.ReadToken()
	switch {
	case err != nil:
		return err
	case token.Kind() != '{' && d.depth > 0:
		return fmt.Errorf("an item of the list is %.200q, %w", token.String(), errNotKubernetes)
	case token.Kind() != '{':
		return errNotAnObject
	}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		if name == "items" && decoder.PeekKind() == '[' && (d.depth == 0 || d.kind == "" || d.isList()) {
			err = d.scanItems(decoder)
		} else {
			err = d.scanMember(name, decoder)
		}
		if err != nil {
			return err
		}
	}
	_, err = decoder.ReadToken()
	return err
}

func (d *document) scanMember(name string, decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	if err != nil {
		mendPath(err, decoder)
		return err
	}
	switch name {
	case "kind":
		d.kind = unquote(value)
	case "apiVersion":
		d.apiVersion = unquote(value)
	}
	if len(d.members) > 1 {
		d.members = append(d.members, ',')
	}
	d.members, _ = jsontext.AppendQuote(d.members, name)
	d.members = append(append(d.members, ':'), value...)
	if len(d.members) > maxObjectBytes {
		return errObjectTooLarge
	}
	// The decoder remembers each name, to find a repeated one.
	if _, tokens := decoder.StackIndex(decoder.StackDepth()); tokens/2 > maxEntries {
		return fmt.Errorf("an object %w", errTooManyEntries)
	}
	return nil
}

// unquote is empty for a value that is not a string.
func unquote(value jsontext.Value) string {
	text, _ := jsontext.AppendUnquote(nil, value)
	return string(text)
}

func (d *document) scanItems(decoder *jsontext.Decoder) error {
	if d.depth > maxListDepth {
		return fmt.Errorf("lists are nested deeper than the limit of %d", maxListDepth)
	}
	d.hasItems = true
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for decoder.PeekKind() != ']' {
		if err := d.file.readDocument(decoder, d); err != nil {
			return err
		}
		d.items++
		if err := d.takePods(decoder); err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	return err
}

func (d *document) holdUntyped(item jsontext.Value) error {
	if len(item) == len("{}") {
		return fmt.Errorf("an item of the list is %w", errNoKind)
	}
	if err := item.Compact(rereadOptions()...); err != nil {
		return err
	}
	const sliceOverhead = 64
	d.file.untypedBytes += int64(len(item) + sliceOverhead)
	if d.file.untypedBytes > maxUntypedBytes {
		return errTooManyUntyped
	}
	d.untyped = append(d.untyped, bytes.Clone(item))
	return nil
}

func (d *document) finishList() error {
	f := d.file
	for i, item := range d.untyped {
		if err := f.putObject(d.itemHeader(), item); err != nil {
			return err
		}
		d.untyped[i] = nil
	}
	if d.depth == 0 {
		f.untypedBytes = 0
	}
	switch d.kind {
	case "PodList":
		f.podLists++
	case "ReplicationControllerList":
		f.clusterInfo = true
	}
	kind, wanted := f.kindOf(d.itemHeader())
	if wanted {
		f.Sink.MarkSynced(kind)
	}
	if wanted && kind.Only.Name == "" || d.itemHeader().kind == "" || f.OtherKind != nil {
		f.pages.add(f.name, d)
	}
	if d.depth == 0 {
		return f.identities.endListing(f.name)
	}
	return nil
}
