package main

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	kindlessNode = `{"metadata":{"name":"a"},"status":{"capacity":{"cpu":"4"},"allocatable":{"cpu":"4"}}}`
	savedNodes   = `{"kind":"NodeList","apiVersion":"v1","items":[` + kindlessNode + "]}\n"
	savedJob     = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: j}\n" +
		"spec: {template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}\n"
)

// kindlessPod requests one core.
func kindlessPod(name, node string) string {
	return fmt.Sprintf(`{"metadata":{"namespace":"x","name":%q,"labels":{"node_name":"x"}},`+
		`"spec":{"nodeName":%q,"containers":[{"resources":{"requests":{"cpu":"1"}}}]}}`, name, node)
}

func savedPods(metadata string, pods ...string) string {
	return `{"kind":"PodList","apiVersion":"v1","metadata":{` + metadata + `},"items":[` + strings.Join(pods, ",") + "]}\n"
}

func savedPodsInYAML(pod string) string {
	return "apiVersion: v1\nitems:\n- " + pod + "\nkind: PodList\nmetadata:\n  resourceVersion: ''\n"
}

func saveDirectory(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func reportOnFiles(t *testing.T, contents ...string) outcome {
	t.Helper()
	args := "report -o json"
	for i, content := range contents {
		args += " --from-file " + tempFile(t, fmt.Sprint("file", i+1), content)
	}
	return runProgram(t, "", args)
}

func wantTwoOfFourCores(t *testing.T, o outcome) {
	t.Helper()
	wantPhrases(t, o.ok(t), `"node": "a"`, `"resource": "cpu"`, `"allocatable": 4,`, `"requested": 2,`)
}

func wantFileRefused(t *testing.T, o outcome, cause string) {
	t.Helper()
	if o.code != exitBadInput || o.stdout != "" || !strings.Contains(o.stderr, cause) {
		t.Errorf("exit %d with %q, want a refusal with %q", o.code, o.stderr, cause)
	}
}

func TestFilesAsPeopleSaveThemCountEveryPod(t *testing.T) {
	p, q := kindlessPod("p", "a"), kindlessPod("q", "a")
	both := savedPods("", p, q)
	for name, files := range map[string][]string{
		"several lists": {savedNodes, savedPodsInYAML(p) + "No resources found in y namespace.\n---\n" + savedPodsInYAML(q)},
		"every page": {
			savedNodes, savedPods(`"resourceVersion":"7"`, q),
			savedPods(`"resourceVersion":"7","continue":"c","remainingItemCount":1`, p),
		},
		"the same file twice": {savedNodes, both, both},
		"no kinds":            {`{"items":[` + kindlessNode + "]}", p, "[" + q + "]"},
		"kubectl's notices": {
			"Warning: v1 X is deprecated\r\n\r\nI0102 03:04:05.6 7 request.go:1] Waited\r\n" + savedNodes + both,
		},
		"helm's notices": {"Pulled: example.invalid/c:1\nDigest: sha256:ab\n---\n" + savedNodes, both},
	} {
		t.Run(name, func(t *testing.T) { wantTwoOfFourCores(t, reportOnFiles(t, files...)) })
	}
}

func TestFilesThatWouldGiveAWrongFigureAreRefused(t *testing.T) {
	p := kindlessPod("p", "a")
	firstPage := savedPods(`"resourceVersion":"7","continue":"c","remainingItemCount":2`, p)
	withUID := func(uid string) string { return strings.Replace(savedNodes, `"name"`, `"uid":"`+uid+`","name"`, 1) }
	cutShort, _, _ := strings.Cut(savedPodsInYAML(p), "kind: PodList")
	for cause, content := range map[string]string{
		"line 3: the file is cut short":                                cutShort,
		"line 4: the file is cut short":                                cutShort + "---\n" + savedPodsInYAML(p),
		`line 7: the key "apiVersion" is repeated: is a "---" missing`: savedPodsInYAML(p) + savedPodsInYAML(p),
		"file2: metadata.continue":                                     savedPods(`"continue":"c"`, p),
		"one page of a longer PodList":                                 firstPage + savedPods(`"resourceVersion":"7"`, p),
		`"Forbidden: pods is forbidden"`:                               `{"kind":"Status","reason":"Forbidden","message":"pods is forbidden"}`,
		`failed: "Error from server (Timeout)`:                         savedPodsInYAML(p) + "Error from server (Timeout): too slow\n",
		"Pod x/p: is on two nodes, a and b":                            savedPods("", p, kindlessPod("p", "b")),
		"Node a: is given with two UIDs":                               withUID("1") + withUID("2"),
		"spec.node_name: is in snake_case":                             savedPods("", strings.Replace(p, "nodeName", "node_name", 1)),
		"the key items[0].spec is repeated":                            savedPods("", `{"spec":{},`+p[1:]),
		`line 4: the key "cpu" is repeated`:                            "kind: Pod\nrequests:\n  cpu: 1\n  cpu: 2\n",
		`line 5: the key "apiVersion" is repeated: is a "---" missing`: savedJob + savedJob,
		`begins with "$ kubectl get pods -o json"`:                     "$ kubectl get pods -o json\n" + savedPods("", p),
		"broken YAML": "{kind: Service}\n{kind: Pod, metadata: {name: p}}\n",
	} {
		t.Run(cause, func(t *testing.T) { wantFileRefused(t, reportOnFiles(t, savedNodes, content), cause) })
	}
}

func TestAnArchiveIsToldToBeUnpacked(t *testing.T) {
	files := os.DirFS(saveDirectory(t, map[string]string{"nodes.json": savedNodes}))
	var tarred, zipped strings.Builder
	compressor := gzip.NewWriter(&tarred)
	tarWriter, zipWriter := tar.NewWriter(compressor), zip.NewWriter(&zipped)
	for _, err := range []error{
		tarWriter.AddFS(files), tarWriter.Close(), compressor.Close(), zipWriter.AddFS(files), zipWriter.Close(),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	wantFileRefused(t, reportOnFiles(t, tarred.String()), "is an archive: unpack it")
	wantFileRefused(t, reportOnFiles(t, zipped.String()), "is an archive: unpack it")
}

func TestADirectoryIsReadAtEveryDepth(t *testing.T) {
	p, q := kindlessPod("p", "a"), kindlessPod("q", "a")
	const noControllers = `{"kind":"ReplicationControllerList","apiVersion":"v1","items":[]}`
	for name, c := range map[string]struct {
		files   map[string]string
		warning string
	}{
		"cluster-info dump -A": {map[string]string{
			"nodes.json": savedNodes, "x/pods.json": savedPods("", p, q), "x/p/logs.txt": "{broken",
			"x/replication-controllers.json": noControllers, "y/pods.json": savedPods(""), "z/pods.json": savedPods(""),
			".hidden/pods.json": "{broken", "._nodes.json": "\x00",
		}, ""},
		"cluster-info dump": {map[string]string{
			"nodes.json": savedNodes, "x/pods.json": savedPods("", p, q), "x/replication-controllers.json": noControllers,
		}, "without -A"},
		"must-gather": {map[string]string{
			"cluster-scoped-resources/core/nodes/a.yaml": "---\n" + kindlessNode,
			"namespaces/x/core/pods.yaml":                savedPodsInYAML(p + "\n- " + q),
			"namespaces/x/pods/p/p.yaml":                 "---\n" + p,
		}, "only the pods of some namespaces"},
		"a support bundle": {map[string]string{
			"cluster-resources/nodes.json": savedNodes, "cluster-resources/pods/x.json": "[" + p + "," + q + "]",
			"cluster-resources/services/x.json": `[{"metadata":{"name":"s"}}]`, "analysis.json": "",
			"cluster-info/cluster_version.json": `{"string":"v1.34.0"}`, "logs/app.json": "{broken",
		}, "skipped 4 of 6 files"},
	} {
		t.Run(name, func(t *testing.T) {
			o := runProgram(t, "", "report -o json --from-file "+saveDirectory(t, c.files))
			wantTwoOfFourCores(t, o)
			wantPhrases(t, o.stderr, c.warning)
			if c.warning == "" && strings.Contains(o.stderr, "warning") {
				t.Errorf("warned: %s", o.stderr)
			}
		})
	}
}

func TestADirectoryWithPodsMissingIsRefused(t *testing.T) {
	for name, content := range map[string]string{
		"x/pods.json":      "",
		"pods/x.json":      "{",
		"pods-errors.json": `["pods is forbidden"]`,
		"saved.json":       `{"kind":"PodList","items":[`,
	} {
		root := saveDirectory(t, map[string]string{"nodes.json": savedNodes, name: content})
		wantFileRefused(t, runProgram(t, "", "report --from-file "+root), filepath.FromSlash(name)+": ")
	}
	wantFileRefused(t, runProgram(t, "", "report --from-file "+t.TempDir()), "the directory has no .json")
}

const mainArguments = "CAPACITY_EXPORTER_TEST_ARGUMENTS"

// TestSIGTERMEndsEveryCommand runs main in a copy of the test binary, since only a process can get a signal.
func TestSIGTERMEndsEveryCommand(t *testing.T) {
	if args := os.Getenv(mainArguments); args != "" {
		os.Args = append(os.Args[:1], strings.Fields(args)...)
		main()
	}
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	const serve = "serve --web.listen-address 127.0.0.1:0 "
	for args, want := range map[string]int{
		"report --from-file -": exitBadInput, serve + "--from-file -": exitBadInput, serve + "--demo": 0,
	} {
		process := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		process.Env = append(os.Environ(), mainArguments+"="+args)
		stdin, _ := process.StdinPipe()
		stderr, _ := process.StderrPipe()
		if err := process.Start(); err != nil {
			t.Fatal(err)
		}
		watchdog := time.AfterFunc(20*time.Second, func() { _ = process.Process.Kill() })
		if want == 0 {
			for log := bufio.NewScanner(stderr); log.Scan(); {
				if strings.Contains(log.Text(), "Listening on") {
					break
				}
			}
		} else {
			// This is more than a pipe holds, so the command is reading by the time that it is written.
			_, _ = io.WriteString(stdin, strings.Repeat("\n", 1<<20))
		}
		_ = process.Process.Signal(syscall.SIGTERM)
		_ = process.Wait()
		watchdog.Stop()
		if got := process.ProcessState.ExitCode(); got != want {
			t.Errorf("%s: exit %d, want %d", args, got, want)
		}
	}
}
