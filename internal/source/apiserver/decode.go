package apiserver

import (
	"errors"
	"hash/maphash"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source/wire"
)

type protoMessage interface{ Unmarshal([]byte) error }

// objectDecoder decodes the protobuf of one kind's objects.
type objectDecoder struct {
	kind kube.Kind
	// wire has no FactsOf if the sink needs whole objects.
	wire wire.Reader

	// nodes has the digest of each node that was decoded, by that of its name. It is nil unless nodes are watched.
	nodes map[uint64]uint64
	seed  maphash.Seed
}

// decode returns an object that is valid until the next call.
func (d *objectDecoder) decode(data []byte) (kube.Object, error) {
	if object, ok := d.reduce(data); ok {
		return object, nil
	}
	object := d.kind.New()
	message, ok := object.(protoMessage)
	if !ok {
		return nil, errors.New("the server sent protobuf where JSON was asked for")
	}
	if err := message.Unmarshal(data); err != nil {
		return nil, err
	}
	d.kind.Stamp(object)
	return object, nil
}

func (d *objectDecoder) reduce(data []byte) (kube.Object, bool) {
	switch {
	case d.wire.FactsOf == nil:
	case d.kind.Is(kube.PodMetrics):
		return d.wire.PodMetrics(data)
	case d.kind.Is(kube.Pod):
		return d.wire.Pod(data)
	case d.kind.Is(kube.NodeMetrics):
		return d.wire.NodeMetrics(data)
	case d.kind.Is(kube.Node):
		d.noteNode(data)
		return d.wire.Node(data)
	}
	return nil, false
}

// forgetNodes is for when the sink may no longer hold the nodes that were decoded.
func (d *objectDecoder) forgetNodes() {
	if d.kind.Is(kube.Node) {
		d.nodes, d.seed = map[uint64]uint64{}, maphash.MakeSeed()
	}
}

func (d *objectDecoder) noteNode(data []byte) {
	if d.nodes == nil {
		return
	}
	digest, ok := d.wire.DigestNode(d.seed, data)
	if !ok {
		d.forgetNodes() // there is no telling which node this is
		return
	}
	d.nodes[digest.Name] = digest.Content
}

// forgetNode is for a node that has been deleted.
func (d *objectDecoder) forgetNode(name string) {
	if d.nodes != nil {
		delete(d.nodes, maphash.String(d.seed, name))
	}
}

// isHeartbeat reports whether data is a node that has not changed, in what we read, since it was last decoded.
func (d *objectDecoder) isHeartbeat(data []byte) (resourceVersion string, ok bool) {
	if d.nodes == nil {
		return "", false
	}
	digest, ok := d.wire.DigestNode(d.seed, data)
	last, known := d.nodes[digest.Name]
	return string(digest.ResourceVersion), ok && known && last == digest.Content
}
