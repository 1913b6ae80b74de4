package wire

import (
	"bytes"
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// rules say what to leave out of one message. They name its fields as JSON does, apart by spaces.
type rules struct {
	skip string
	// only, if it is set, skips every field that it and the other rules do not name.
	only string
	// alias replaces a name by a letter, where all that matters is which names are equal.
	alias string
	// capture takes the fields that tell one object from another out of the message, and into a slot.
	capture map[string]slot
	// entries keeps of a map only these keys.
	entries map[string][]string
	// within has the rules of the fields that are read in part.
	within map[string]rules
	// dropIfEmpty leaves the message out if nothing remains of it but its minor fields.
	dropIfEmpty bool
	minor       string
}

// slot is the place of a captured field.
type slot uint8

const (
	namespace slot = iota
	name
	version
	created
	node
	slotCount
)

type action uint8

const (
	keep action = iota
	skip
	capture
	filter
	descend
	alias
)

// message is the rules of one message, laid out to be looked up quickly.
type message struct {
	goType      reflect.Type
	byNumber    []field
	byName      map[string]*field
	dropIfEmpty bool
}

// field is the rule of one field. Its zero value keeps the field.
type field struct {
	action       action
	slot         slot
	minor, isMap bool
	keys         []string
	within       *message
}

// compile finds the numbers of the fields in the tags of Kubernetes' Go types.
func compile[T any](r rules) *message { return r.compile(reflect.TypeFor[T]()) }

func (r rules) compile(goType reflect.Type) *message {
	for goType.Kind() != reflect.Struct {
		goType = goType.Elem()
	}
	m := &message{goType: goType, byName: map[string]*field{}, dropIfEmpty: r.dropIfEmpty}
	for member := range goType.Fields() {
		number, fieldName, isInline := describe(member)
		if number == 0 {
			continue
		}
		f := r.fieldNamed(fieldName, member.Type)
		for len(m.byNumber) <= number {
			m.byNumber = append(m.byNumber, field{})
		}
		m.byNumber[number] = f
		if isInline {
			maps.Copy(m.byName, f.within.byName)
		} else {
			m.byName[fieldName] = &f
		}
	}
	return m
}

// describe reads tags such as `json:"name,omitempty" protobuf:"bytes,1,opt,name=name"`. The number is 0 for a
// field that protobuf lacks. JSON writes the fields of an inline one as if they were its parent's.
func describe(member reflect.StructField) (number int, fieldName string, isInline bool) {
	tag := member.Tag.Get("protobuf")
	parts := strings.Split(tag, ",")
	if len(parts) < 2 {
		return 0, "", false
	}
	number, _ = strconv.Atoi(parts[1])
	jsonName, _, _ := strings.Cut(member.Tag.Get("json"), ",")
	_, protobufName, _ := strings.Cut(tag, "name=")
	return number, cmp.Or(jsonName, protobufName), jsonName == ""
}

func (r rules) fieldNamed(fieldName string, goType reflect.Type) field {
	isAmong := func(names string) bool {
		for one := range strings.FieldsSeq(names) {
			if one == fieldName {
				return true
			}
		}
		return false
	}
	f := field{minor: isAmong(r.minor), isMap: goType.Kind() == reflect.Map}
	into, isCaptured := r.capture[fieldName]
	keys, isFiltered := r.entries[fieldName]
	inner, isPartial := r.within[fieldName]
	switch {
	case isAmong(r.skip):
		f.action = skip
	case isCaptured:
		f.action, f.slot = capture, into
	case isFiltered:
		f.action, f.keys = filter, keys
	case isPartial:
		f.action, f.within = descend, inner.compile(goType)
	case isAmong(r.alias):
		f.action = alias
	case r.only != "" && !isAmong(r.only):
		f.action = skip
	}
	return f
}

func (f *field) keepsKey(key []byte) bool {
	for _, kept := range f.keys {
		if kept == string(key) {
			return true
		}
	}
	return false
}

// pruned is what the rules leave of an object.
type pruned struct {
	// kept is a valid object still, in the encoding in which it came.
	kept []byte
	// captured points into the object's own bytes.
	captured [slotCount][]byte
	// names has those that have been given letters. It points into the object's own bytes too.
	names [][]byte
}

func (p *pruned) reset() { *p = pruned{kept: p.kept[:0], names: p.names[:0]} }

// standInFor is one letter, the same for equal names. It is not ok for more names than there are letters.
func (p *pruned) standInFor(name []byte) (letter byte, ok bool) {
	at := slices.IndexFunc(p.names, func(known []byte) bool { return bytes.Equal(known, name) })
	if at < 0 {
		at, p.names = len(p.names), append(p.names, name)
	}
	return 'a' + byte(at), at <= 'z'-'a'
}
