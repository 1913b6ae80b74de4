// Package obi is the gRPC protocol between the observer and its plugins, generated
// from obi.proto. It imports nothing of the project.
package obi

//go:generate go run -C ../../../tools/protoc . ../../internal/observer/obi/obi.proto

// A plugin whose queries are PromQL says so with this entry in GetPluginNameResponse.Attr.
const (
	AttrQueryLanguage = "query_language"
	PromQL            = "promql"
)
