package wire

import (
	"bytes"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Kubernetes puts an object's protobuf in an envelope, which begins with Magic and has these two fields.
const (
	Magic        = "k8s\x00"
	EnvelopeType = 1
	EnvelopeRaw  = 2
)

// Event finds the object in the protobuf of a watch's event. It declines all but a change to an object of this kind.
func Event(frame []byte, kind kube.Kind) (change watch.EventType, object []byte, ok bool) {
	eventType, extension, isEvent := pair(frame)
	raw, isExtension := only(extension)
	envelope, hasMagic := bytes.CutPrefix(raw, []byte(Magic))
	if !isEvent || !isExtension || !hasMagic {
		return "", nil, false
	}
	isOfKind := false
	c := cursor{rest: envelope}
	for c.next() {
		switch c.number {
		case EnvelopeType:
			apiVersion, kindName, isType := pair(c.bytes())
			c.broken = c.broken || !isType
			isOfKind = string(apiVersion) == kind.APIVersion && string(kindName) == kind.Name
		case EnvelopeRaw:
			object = c.bytes()
		}
	}
	for _, change := range [...]watch.EventType{watch.Added, watch.Modified, watch.Deleted} {
		if string(eventType) == string(change) {
			return change, object, isOfKind && !c.broken
		}
	}
	return "", nil, false
}
