package apiserver

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source/wire"
)

const (
	maxItemBytes = 16 << 20
	// The numbers of the two fields of every list.
	listMeta, listItems = 1, 2
)

// page decodes a list response item by item. client-go's decoders hold the whole
// list, and metrics-server, which ignores limit, sends every pod in one.
type page struct {
	objects *objectDecoder
	visit   func(kube.Object) error
	name    metav1.TypeMeta
	meta    metav1.ListMeta
}

func (p *page) read(stream *bufio.Reader) error {
	var err error
	if magic, _ := stream.Peek(len(wire.Magic)); string(magic) == wire.Magic {
		_, _ = stream.Discard(len(magic))
		err = p.readEnvelope(stream)
	} else {
		err = p.readJSON(json.NewDecoder(stream))
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	if err == nil {
		_, _ = stream.Discard(1 << 10) // reaching the end lets the connection be used again
	}
	return err
}

// fieldHead is the start of a length-delimited field, the only type that lists have.
type fieldHead struct {
	number uint64
	// size is that of the content, and width that of the head itself.
	size, width int64
}

func nextField(stream *bufio.Reader) (fieldHead, error) {
	tag, err := binary.ReadUvarint(stream)
	if err != nil {
		return fieldHead{}, err
	}
	length, err := binary.ReadUvarint(stream)
	if err == nil && (tag&7 != 2 || length > 1<<40) {
		err = errNotAList
	}
	width := protowire.SizeVarint(tag) + protowire.SizeVarint(length)
	return fieldHead{number: tag >> 3, size: int64(length), width: int64(width)}, err
}

var errNotAList = errors.New("the response is not a protobuf list")

// take returns a stream's next bytes, which are valid until it is read again.
func take(stream *bufio.Reader, size int64) ([]byte, error) {
	switch {
	case size > maxItemBytes:
		return nil, fmt.Errorf("an item of %d bytes is over the limit of 16 MiB", size)
	case size > int64(stream.Size()):
		data := make([]byte, size)
		_, err := io.ReadFull(stream, data)
		return data, err
	}
	data, err := stream.Peek(int(size))
	_, _ = stream.Discard(len(data))
	return data, err
}

// checkName refuses any answer but the list that was asked for. A proxy's "{}" must not pass for no objects.
func (p *page) checkName() error {
	switch kind := p.objects.kind; {
	case p.name.Kind == "":
		return fmt.Errorf("the response is not a %sList: it has no kind, so it may be from a proxy", kind.Name)
	case p.name.Kind != kind.Name+"List" || p.name.APIVersion != kind.APIVersion:
		const format = "the response is not a %sList, but a %.80q of %.80q"
		return fmt.Errorf(format, kind.Name, p.name.Kind, p.name.APIVersion)
	}
	return nil
}

func (p *page) readEnvelope(stream *bufio.Reader) error {
	for {
		head, err := nextField(stream)
		if err != nil {
			return err
		}
		if head.number == wire.EnvelopeRaw {
			if err := p.checkName(); err != nil {
				return err
			}
			return p.readList(stream, head.size)
		}
		data, err := take(stream, head.size)
		if err != nil {
			return err
		}
		if head.number == wire.EnvelopeType {
			var name runtime.TypeMeta
			if err := name.Unmarshal(data); err != nil {
				return err
			}
			p.name = metav1.TypeMeta{APIVersion: name.APIVersion, Kind: name.Kind}
		}
	}
}

func (p *page) readList(stream *bufio.Reader, remaining int64) error {
	for remaining > 0 {
		head, err := nextField(stream)
		if err != nil {
			return err
		}
		remaining -= head.width + head.size
		if remaining < 0 {
			return errNotAList
		}
		data, err := take(stream, head.size)
		switch {
		case err != nil:
		case head.number == listMeta:
			err = p.meta.Unmarshal(data)
		case head.number == listItems:
			err = p.readItem(data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *page) readItem(data []byte) error {
	item, err := p.objects.decode(data)
	if err != nil {
		return err
	}
	return p.visit(item)
}

func (p *page) readJSON(decoder *json.Decoder) error {
	if token, err := decoder.Token(); err != nil || token != json.Delim('{') {
		return errors.New("the response is neither a JSON nor a protobuf list")
	}
	hasItems := false
	for decoder.More() {
		name, err := decoder.Token()
		switch {
		case err != nil:
		case name == "items":
			hasItems = true
			err = p.readJSONItems(decoder)
		case name == "kind":
			err = decoder.Decode(&p.name.Kind)
		case name == "apiVersion":
			err = decoder.Decode(&p.name.APIVersion)
		case name == "metadata":
			err = decoder.Decode(&p.meta)
		default:
			err = decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return err
		}
	}
	if _, err := decoder.Token(); err != nil {
		return err
	}
	// A custom resource's list has its kind after its items.
	if err := p.checkName(); err != nil || hasItems {
		return err
	}
	return errors.New("the list has no items, not even an empty array")
}

func (p *page) readJSONItems(decoder *json.Decoder) error {
	switch token, err := decoder.Token(); {
	case err != nil || token == nil:
		return err
	case token != json.Delim('['):
		return errors.New("the list's items are not an array")
	}
	for decoder.More() {
		item := p.objects.kind.New()
		if err := decoder.Decode(item); err != nil {
			return err
		}
		p.objects.kind.Stamp(item)
		if err := p.visit(item); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}
