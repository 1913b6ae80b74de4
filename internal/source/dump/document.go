package dump

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

var errNoKind = errors.New("not a Kubernetes object: it has no kind")

// document is one object or list. A list's items are handed on as they are read.
type document struct {
	file      *file
	depth     int
	afterItem func()

	header
	isList bool
	// members holds the JSON of everything but items, in case the document is a single object.
	members []byte
	// untyped holds the items that came without a kind before their list's did.
	untyped      [][]byte
	untypedBytes int
}

type header struct{ apiVersion, kind string }

func (h *header) note(name string, value jsontext.Value) {
	if name != "kind" && name != "apiVersion" {
		return
	}
	text, _ := jsontext.AppendUnquote(nil, value)
	if name == "kind" {
		h.kind = string(text)
	} else {
		h.apiVersion = string(text)
	}
}

// scan reads one value. A long YAML list comes as several, each with some of the items.
func (d *document) scan(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() == '[' {
		return d.scanItems(decoder)
	}
	if token, err := decoder.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '{' {
		return errors.New("not a Kubernetes object or list: expected the JSON or YAML that kubectl get -o json|yaml writes")
	}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		if name == "items" && decoder.PeekKind() == '[' {
			err = d.scanItems(decoder)
		} else {
			err = d.scanMember(name, decoder)
		}
		if err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	return err
}

func (d *document) scanMember(name string, decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	d.note(name, value)
	d.members, _ = jsontext.AppendQuote(append(d.members, ','), name)
	if d.members = append(append(d.members, ':'), value...); len(d.members) > maxObjectBytes {
		return errObjectTooLarge
	}
	return nil
}

func (d *document) scanItems(decoder *jsontext.Decoder) error {
	d.isList = true
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for decoder.PeekKind() != ']' {
		item, err := decoder.ReadValue()
		if err == nil {
			err = d.item(item)
		}
		if err != nil {
			return err
		}
		d.afterItem()
	}
	_, err := decoder.ReadToken()
	return err
}

func (d *document) item(item jsontext.Value) error {
	if item.Kind() != '{' {
		return fmt.Errorf("an item of the list is %.40s, not an object", string(item))
	}
	own := d.file.decoder.headerOf(item)
	switch {
	case strings.HasSuffix(own.kind, "List"):
		return d.nestedList(item)
	case own.kind != "":
		return d.file.object(own, item)
	case d.kind != "":
		return d.file.object(d.itemHeader(), item)
	}
	held := item.Clone()
	if err := held.Compact(lenient()...); err != nil {
		return err
	}
	if d.untypedBytes += len(held); d.untypedBytes > maxUntypedBytes {
		return errors.New("more than the limit of 2 GiB of items come before their list's kind: use kubectl get -o json")
	}
	d.untyped = append(d.untyped, bytes.Clone(held))
	return nil
}

func (d *document) nestedList(list jsontext.Value) error {
	if d.depth == maxListDepth {
		return fmt.Errorf("lists are nested deeper than the limit of %d", maxListDepth)
	}
	nested := &document{file: d.file, depth: d.depth + 1, afterItem: func() {}}
	if err := nested.scan(jsontext.NewDecoder(bytes.NewBuffer(list), lenient()...)); err != nil {
		return err
	}
	return nested.finish()
}

// itemHeader is what the items of a typed list are: a PodList holds Pods.
func (d *document) itemHeader() header {
	return header{d.apiVersion, strings.TrimSuffix(d.kind, "List")}
}

func (d *document) finish() error {
	if !d.isList && !strings.HasSuffix(d.kind, "List") {
		if d.kind == "" {
			return errNoKind
		}
		d.members[0] = '{'
		return d.file.object(d.header, append(d.members, '}'))
	}
	for _, item := range d.untyped {
		if err := d.file.object(d.itemHeader(), item); err != nil {
			return err
		}
	}
	switch d.kind {
	case "PodList":
		d.file.podLists++
	case "ReplicationControllerList":
		d.file.clusterInfo = true
	}
	if kind, ok := d.file.kindOf(d.itemHeader()); ok {
		d.file.Sink.MarkSynced(kind)
	}
	return nil
}
