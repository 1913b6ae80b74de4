package wire

import (
	"bytes"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// A pod past these bounds is declined, so that the caller's own limits judge it.
const (
	maxJSONDepth  = 32
	maxJSONValues = 9_000
)

// JSONPod is a pod that was found at the start of some JSON.
type JSONPod struct {
	*kube.ReducedPod
	// Length is how many bytes it took.
	Length int
	// HasKind is false for an item of a typed list.
	HasKind bool
}

// Outcome says whether a pod was read.
type Outcome uint8

// The outcomes.
const (
	Read Outcome = iota
	Declined
	// CutShort means that the text ended before the pod did.
	CutShort
)

// PodJSON reads the pod with which a text begins. It checks the syntax of all of it, but leaves it to decode, which
// gets each new shape, to check the types of the fields and that none is repeated.
func (r *Reader) PodJSON(text []byte, decode func(shape []byte) (*corev1.Pod, error)) (JSONPod, Outcome) {
	var s jsonScanner
	prune := func(m *message) bool {
		s = jsonScanner{pruned: &r.pruned, text: text}
		return s.peek() == '{' && s.pruneObject(m)
	}
	if !r.findShape(prune, decode) || r.pod.Name == "" {
		if s.at >= len(text) {
			return JSONPod{}, CutShort
		}
		return JSONPod{}, Declined
	}
	r.pod.CreationTimestamp.Reset()
	if stamp := r.captured[created]; stamp != nil && r.pod.CreationTimestamp.UnmarshalText(stamp) != nil {
		return JSONPod{}, Declined
	}
	return JSONPod{ReducedPod: &r.pod, Length: s.at, HasKind: s.hasKind}, Read
}

// jsonScanner checks and prunes JSON in one pass. Each method returns false to decline.
type jsonScanner struct {
	*pruned
	text          []byte
	at            int
	depth, values int
	hasKind       bool
	// hasContent says whether the object that was pruned last kept more than its minor fields.
	hasContent bool
}

// peek skips white space, and returns the next byte, or 0 at the end.
func (s *jsonScanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// enter passes an opening bracket, and reports whether there is an entry before the closing one.
func (s *jsonScanner) enter(closing byte) (more, ok bool) {
	s.at++
	if s.peek() == closing {
		s.at++
		return false, true
	}
	s.depth++
	return true, s.depth <= maxJSONDepth
}

// advance passes the comma or the closing bracket that follows an entry.
func (s *jsonScanner) advance(closing byte) (more, ok bool) {
	s.values++
	switch s.peek() {
	case ',':
		s.at++
		return true, s.values <= maxJSONValues
	case closing:
		s.at++
		s.depth--
		return false, true
	}
	return false, false
}

// ordinary marks the bytes that stand for themselves in a string.
var ordinary = func() (table [256]bool) {
	for c := ' '; c < 0x80; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// string passes a string. It is plain if its content, which is returned, needs no decoding.
func (s *jsonScanner) string() (content []byte, plain, ok bool) {
	if s.peek() != '"' {
		return nil, false, false
	}
	text, start := s.text, s.at+1
	plain = true
	for at := start; ; plain = false {
		for at < len(text) && ordinary[text[at]] {
			at++
		}
		s.at = at
		switch {
		case at == len(text) || text[at] < ' ':
			return nil, false, false
		case text[at] == '"':
			s.at++
			return text[start:at], plain, true
		case text[at] != '\\':
			at++
		case !s.escape():
			return nil, false, false
		default:
			at = s.at
		}
	}
}

func (s *jsonScanner) escape() bool {
	s.at++
	if s.accept(`"\/bfnrt`) {
		return true
	}
	const hex = "0123456789abcdefABCDEF"
	return s.accept("u") && s.accept(hex) && s.accept(hex) && s.accept(hex) && s.accept(hex)
}

// accept passes the next byte if it is one of these.
func (s *jsonScanner) accept(set string) bool {
	for i := 0; i < len(set) && s.at < len(s.text); i++ {
		if set[i] == s.text[s.at] {
			s.at++
			return true
		}
	}
	return false
}

func (s *jsonScanner) digits() bool {
	start := s.at
	for s.at < len(s.text) && '0' <= s.text[s.at] && s.text[s.at] <= '9' {
		s.at++
	}
	return s.at > start
}

func (s *jsonScanner) number() bool {
	s.accept("-")
	if !s.accept("0") && !s.digits() || s.accept(".") && !s.digits() {
		return false
	}
	if s.accept("eE") {
		s.accept("+-")
		return s.digits()
	}
	return true
}

func (s *jsonScanner) literal(word string) bool {
	for i := range len(word) {
		if !s.accept(word[i : i+1]) {
			return false
		}
	}
	return true
}

// key passes a name and its colon.
func (s *jsonScanner) key() (key []byte, plain, ok bool) {
	key, plain, ok = s.string()
	if !ok || s.peek() != ':' {
		return nil, false, false
	}
	s.at++
	return key, plain, true
}

func (s *jsonScanner) skipValue() bool {
	switch opening := s.peek(); opening {
	case '"':
		_, _, ok := s.string()
		return ok
	case '{', '[':
		closing := opening + '}' - '{'
		more, ok := s.enter(closing)
		for ; more && ok; more, ok = s.advance(closing) {
			if opening == '{' {
				_, _, ok = s.key()
			}
			if !ok || !s.skipValue() {
				return false
			}
		}
		return ok
	case 't':
		return s.literal("true")
	case 'f':
		return s.literal("false")
	case 'n':
		return s.literal("null")
	}
	return s.number()
}

func (s *jsonScanner) keepValue() bool {
	s.peek()
	start := s.at
	ok := s.skipValue()
	s.kept = append(s.kept, s.text[start:s.at]...)
	return ok
}

func (s *jsonScanner) keepComma() {
	if last := s.kept[len(s.kept)-1]; last != '{' && last != '[' {
		s.kept = append(s.kept, ',')
	}
}

func (s *jsonScanner) keepKey(key []byte) {
	s.keepComma()
	s.kept = append(append(append(s.kept, '"'), key...), '"', ':')
}

// members keeps an object, with whatever member keeps for each of its keys.
func (s *jsonScanner) members(member func(key []byte) bool) bool {
	s.kept = append(s.kept, '{')
	more, ok := s.enter('}')
	for ; more && ok; more, ok = s.advance('}') {
		key, plain, isKey := s.key()
		if !isKey || !plain || !member(key) {
			return false
		}
	}
	s.kept = append(s.kept, '}')
	return ok
}

func (s *jsonScanner) pruneObject(m *message) bool {
	hasContent := false
	ok := s.members(func(key []byte) bool {
		f := m.byName[string(key)]
		switch {
		case f == nil && s.depth == 1:
			return s.typeField(key)
		case f == nil:
			f = &field{}
		case f.action == skip:
			return s.skipValue()
		case f.action == capture:
			return s.captureValue(f.slot)
		}
		hasContent = hasContent || !f.minor
		s.keepKey(key)
		return s.pruneValue(f)
	})
	s.hasContent = hasContent
	return ok
}

// typeField declines any object that says that it is not a pod, or has a field at its top that no pod has.
func (s *jsonScanner) typeField(key []byte) bool {
	s.keepKey(key)
	start := len(s.kept)
	if !s.keepValue() {
		return false
	}
	if string(key) == "kind" {
		s.hasKind = true
		return bytes.Equal(s.kept[start:], []byte(`"Pod"`))
	}
	return string(key) == "apiVersion" && bytes.Equal(s.kept[start:], []byte(`"v1"`))
}

func (s *jsonScanner) captureValue(into slot) bool {
	content, plain, ok := s.string()
	isRepeated := s.captured[into] != nil
	s.captured[into] = content
	return ok && plain && !isRepeated
}

func (s *jsonScanner) pruneValue(f *field) bool {
	switch opening := s.peek(); {
	case f.action == alias:
		name, plain, isString := s.string()
		letter, ok := s.standInFor(name)
		s.kept = append(s.kept, '"', letter, '"')
		return isString && plain && ok
	case f.action == descend && opening == '{':
		return s.pruneObject(f.within)
	case f.action == descend && opening == '[':
		return s.pruneList(f.within)
	case f.action == filter && opening == '{':
		return s.members(func(key []byte) bool {
			if !f.keepsKey(key) {
				return s.skipValue()
			}
			s.keepKey(key)
			return s.keepValue()
		})
	}
	return s.keepValue()
}

func (s *jsonScanner) pruneList(m *message) bool {
	s.kept = append(s.kept, '[')
	more, ok := s.enter(']')
	for ; more && ok; more, ok = s.advance(']') {
		start := len(s.kept)
		s.keepComma()
		if s.peek() != '{' || !s.pruneObject(m) {
			return false
		}
		if m.dropIfEmpty && !s.hasContent {
			s.kept = s.kept[:start]
		}
	}
	s.kept = append(s.kept, ']')
	return ok
}
