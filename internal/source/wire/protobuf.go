package wire

import (
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// cursor walks the fields of one protobuf message.
type cursor struct {
	rest []byte
	// broken is set at the first thing that Kubernetes' encoders would not write.
	broken bool

	// The present field. value is the content of a delimited one, and the bytes of a varint.
	number    int
	delimited bool
	value     []byte
}

// next moves to the next field, and returns false at the end or once the message is broken.
func (c *cursor) next() bool {
	data := c.rest
	if len(data) == 0 || c.broken {
		return false
	}
	// Nearly every tag and length takes one byte.
	tag, at := uint64(data[0]), 1
	if tag >= 0x80 {
		tag, at = protowire.ConsumeVarint(data)
	}
	if at < 0 || at == len(data) || tag>>3 == 0 || tag>>3 > uint64(protowire.MaxValidNumber) {
		c.broken = true
		return false
	}
	varint, width := uint64(data[at]), 1
	if varint >= 0x80 {
		varint, width = protowire.ConsumeVarint(data[at:])
	}
	end := at + width
	switch kind := protowire.Type(tag & 7); {
	case width > 0 && kind == protowire.VarintType:
		c.delimited = false
	case width > 0 && kind == protowire.BytesType && varint <= uint64(len(data)-end):
		c.delimited, at, end = true, end, end+int(varint)
	default:
		c.broken = true
		return false
	}
	c.number, c.value, c.rest = int(tag>>3), data[at:end], data[end:]
	return true
}

// bytes is the present field's content, which must be delimited.
func (c *cursor) bytes() []byte {
	c.broken = c.broken || !c.delimited
	return c.value
}

// pair reads a message that is just two delimited fields, 1 and 2, as the entry of a map is.
func pair(data []byte) (first, second []byte, ok bool) {
	c := cursor{rest: data}
	if !c.next() || c.number != 1 {
		return nil, nil, false
	}
	first = c.bytes()
	if !c.next() || c.number != 2 {
		return nil, nil, false
	}
	second = c.bytes()
	return first, second, !c.broken && len(c.rest) == 0
}

// only reads a message that is just the delimited field 1, as a Quantity is.
func only(data []byte) (value []byte, ok bool) {
	c := cursor{rest: data}
	ok = c.next() && c.number == 1 && c.delimited && len(c.rest) == 0
	return c.value, ok
}

// firstVarint reads the field 1 of a message of varints: the seconds of a Time, or the nanoseconds of a Duration.
func firstVarint(data []byte) (value int64, ok bool) {
	c := cursor{rest: data}
	for c.next() && !c.delimited {
		if c.number == 1 {
			unsigned, _ := protowire.ConsumeVarint(c.value)
			value = int64(unsigned)
		}
	}
	return value, !c.broken && !c.delimited
}

func timeOf(data []byte) (t metav1.Time, ok bool) {
	if len(data) == 0 {
		return metav1.Time{}, true
	}
	seconds, ok := firstVarint(data)
	return metav1.NewTime(time.Unix(seconds, 0)), ok
}

// pruneProtobuf adds what the rules keep of a message. It reports whether that is more than its minor fields.
func (p *pruned) pruneProtobuf(m *message, data []byte) (hasContent, ok bool) {
	var unknown field
	c := cursor{rest: data}
	for before := data; c.next(); before = c.rest {
		f := &unknown
		if c.number < len(m.byNumber) {
			f = &m.byNumber[c.number]
		}
		if f.action == skip {
			continue
		}
		if f.isMap {
			// The generated decoder lets a broken entry run on into the next field, which we may leave out.
			key, _, isEntry := pair(c.bytes())
			if !isEntry {
				return false, false
			}
			if f.action == filter && !f.keepsKey(key) {
				continue
			}
		}
		switch f.action {
		case capture:
			p.captured[f.slot] = c.bytes()
		case alias:
			letter, ok := p.standInFor(c.bytes())
			if !ok {
				return false, false
			}
			p.kept = append(protowire.AppendTag(p.kept, protowire.Number(c.number), protowire.BytesType), 1, letter)
		case descend:
			kept, ok := p.pruneField(c.number, f.within, c.bytes())
			if !ok {
				return false, false
			}
			hasContent = hasContent || kept
		default:
			p.kept = append(p.kept, before[:len(before)-len(c.rest)]...)
			hasContent = hasContent || !f.minor
		}
	}
	return hasContent, !c.broken
}

// pruneField adds a field that is a message, unless the rules drop it.
func (p *pruned) pruneField(number int, m *message, data []byte) (kept, ok bool) {
	// The length is known only afterwards, so it always takes three bytes. A varint may be longer than it need be.
	const maxLength = 1<<21 - 1
	start := len(p.kept)
	p.kept = append(protowire.AppendTag(p.kept, protowire.Number(number), protowire.BytesType), 0, 0, 0)
	content := len(p.kept)
	hasContent, ok := p.pruneProtobuf(m, data)
	if m.dropIfEmpty && !hasContent {
		p.kept = p.kept[:start]
		return false, ok
	}
	length := len(p.kept) - content
	p.kept[content-3], p.kept[content-2], p.kept[content-1] = byte(length)|0x80, byte(length>>7)|0x80, byte(length>>14)
	return true, ok && length <= maxLength
}
