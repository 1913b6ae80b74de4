package main

import (
	"path/filepath"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/app"
)

// kubectl looks on PATH for a plugin, and for the program that completes its arguments, by these prefixes.
const (
	pluginPrefix    = "kubectl-"
	completerPrefix = "kubectl_complete-"
)

// invocation reads the process's arguments. The plugin is what its user types, such as "kubectl capacity-exporter",
// and is empty unless the file is named as one.
func invocation(argv []string) (plugin string, args []string) {
	file, args := strings.TrimSuffix(filepath.Base(argv[0]), ".exe"), argv[1:]
	name, isPlugin := strings.CutPrefix(file, pluginPrefix)
	if completed, isCompleter := strings.CutPrefix(file, completerPrefix); isCompleter {
		name, isPlugin, args = completed, true, append([]string{completeFlag}, args...)
	}
	if !isPlugin {
		return "", args
	}
	// In the file's name a dash parts two words, and an underscore stands for a dash.
	return "kubectl " + strings.NewReplacer("-", " ", "_", "-").Replace(name), args
}

func addAllNamespacesFlag(clause *kingpin.CmdClause, all *bool) {
	clause.Flag("all-namespaces", "Look in every namespace, whatever -n says. "+
		"Without either, the kubectl plugin looks only in its context's.").
		Short('A').BoolVar(all)
}

// contextNamespace is empty unless this is the plugin on a live cluster: a file has no context, and
// what capacity-exporter itself prints does not depend on one.
func (f *sourceFlags) contextNamespace(env environment) string {
	if env.plugin == "" || !f.isLive() {
		return ""
	}
	return app.ContextNamespace(f.kubeconfig, f.context())
}

// listedNamespaces chooses whose pods or workloads to list, from -n and -A, as kubectl get does. Empty is all.
func (f *sourceFlags) listedNamespaces(env environment, named []string, all bool) []string {
	if all {
		return nil
	}
	if len(named) > 0 {
		return named
	}
	namespace := f.contextNamespace(env)
	if namespace == "" {
		return nil
	}
	env.say("note", "looking only in the context's namespace, "+namespace+"; -A looks in all")
	return []string{namespace}
}
