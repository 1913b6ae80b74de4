package apiserver

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

const (
	protobufMagic = "k8s\x00"
	maxItemBytes  = 16 << 20
	// Field numbers: the type and the payload of Kubernetes' envelope, and the two fields of every list.
	envelopeType, envelopeRaw, listMeta, listItems = 1, 2, 1, 2
)

type protoMessage interface{ Unmarshal([]byte) error }

// page decodes a list response item by item. client-go's decoders hold the whole
// list, and metrics-server, which ignores limit, sends every pod in one.
type page struct {
	kind   kube.Kind
	visit  func(kube.Object) error
	name   metav1.TypeMeta
	meta   metav1.ListMeta
	buffer []byte
}

func (p *page) read(body io.Reader) error {
	stream := bufio.NewReaderSize(body, 32<<10)
	var err error
	if magic, _ := stream.Peek(len(protobufMagic)); string(magic) == protobufMagic {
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

// nextField reads the head of a length-delimited field, the only type that lists have.
func nextField(stream *bufio.Reader) (number uint64, size int64, err error) {
	tag, err := binary.ReadUvarint(stream)
	if err != nil {
		return 0, 0, err
	}
	length, err := binary.ReadUvarint(stream)
	if err == nil && (tag&7 != 2 || length > 1<<40) {
		err = errors.New("the response is not a protobuf list")
	}
	return tag >> 3, int64(length), err
}

// checkName refuses any answer but the list that was asked for. A proxy's "{}" must not pass for no objects.
func (p *page) checkName() error {
	switch {
	case p.name.Kind == "":
		return fmt.Errorf("the response is not a %sList: it has no kind, so it may be from a proxy", p.kind.Name)
	case p.name.Kind != p.kind.Name+"List" || p.name.APIVersion != p.kind.APIVersion:
		return fmt.Errorf(
			"the response is not a %sList, but a %.80q of %.80q",
			p.kind.Name,
			p.name.Kind,
			p.name.APIVersion,
		)
	}
	return nil
}

func (p *page) readEnvelope(stream *bufio.Reader) error {
	for {
		number, size, err := nextField(stream)
		if err != nil {
			return err
		}
		if number == envelopeRaw {
			if err := p.checkName(); err != nil {
				return err
			}
			return p.readList(&io.LimitedReader{R: stream, N: size})
		}
		if err := p.fillBuffer(stream, size); err != nil {
			return err
		}
		if number == envelopeType {
			var name runtime.TypeMeta
			if err := name.Unmarshal(p.buffer); err != nil {
				return err
			}
			p.name = metav1.TypeMeta{APIVersion: name.APIVersion, Kind: name.Kind}
		}
	}
}

func (p *page) fillBuffer(stream io.Reader, size int64) error {
	if size > maxItemBytes {
		return fmt.Errorf("an item of %d bytes is over the limit of 16 MiB", size)
	}
	p.buffer = slices.Grow(p.buffer[:0], int(size))[:size]
	_, err := io.ReadFull(stream, p.buffer)
	return err
}

func (p *page) readList(payload *io.LimitedReader) error {
	for stream := bufio.NewReader(payload); payload.N > 0 || stream.Buffered() > 0; {
		number, size, err := nextField(stream)
		if err != nil {
			return err
		}
		if err := p.fillBuffer(stream, size); err != nil {
			return err
		}
		switch number {
		case listMeta:
			err = p.meta.Unmarshal(p.buffer)
		case listItems:
			err = p.item(p.unmarshalBuffer)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *page) unmarshalBuffer(item kube.Object) error {
	message, ok := item.(protoMessage)
	if !ok {
		return errors.New("the server sent protobuf where JSON was asked for")
	}
	return message.Unmarshal(p.buffer)
}

func (p *page) item(decode func(kube.Object) error) error {
	item := p.kind.New()
	if err := decode(item); err != nil {
		return err
	}
	p.kind.Stamp(item)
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
		if err := p.item(func(item kube.Object) error { return decoder.Decode(item) }); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}
