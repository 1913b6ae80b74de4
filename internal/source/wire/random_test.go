package wire

import (
	"go/scanner"
	"go/token"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// filler sets every field of an object at random, so that a rule which begins to read one meets it here.
type filler struct {
	*rand.Rand
	// literals is every string in package kube's source: whatever a rule there looks for by name.
	literals []string
}

var plainName = regexp.MustCompile(`^[\w./-]+$`)

func newFiller(t testing.TB) *filler {
	f := &filler{Rand: rand.New(rand.NewPCG(1, 2)), literals: []string{corev1.MirrorPodAnnotationKey}}
	paths, _ := filepath.Glob("../../kube/*.go")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(path, -1, len(text)), text, nil, 0)
		for _, kind, literal := s.Scan(); kind != token.EOF; _, kind, literal = s.Scan() {
			word, err := strconv.Unquote(literal)
			// A pod with the word DaemonSet in the wrong place is declined, and would test nothing.
			isName := err == nil && plainName.MatchString(word) && !strings.Contains(word, "DaemonSet")
			if kind == token.STRING && isName && !strings.HasSuffix(path, "_test.go") {
				f.literals = append(f.literals, word)
			}
		}
	}
	if len(f.literals) < 20 {
		t.Fatalf("found only %q in package kube", f.literals)
	}
	return f
}

// likelyWords are the values that Kubernetes gives a meaning, by the name of their field or type.
var likelyWords = map[string][]string{
	"PodPhase":               {"Pending", "Running", "Running", "Succeeded", "Failed"},
	"PodConditionType":       {"Ready", "PodScheduled", "PodResizePending", "DisruptionTarget"},
	"NodeConditionType":      {"Ready", "MemoryPressure", "DiskPressure", "PIDPressure"},
	"ConditionStatus":        {"True", "False", "Unknown"},
	"ContainerRestartPolicy": {"Always", "Never"},
	"StorageMedium":          {"", "Memory"},
	"ResourceName":           {"cpu", "memory", "example.com/gpu"},
	"Reason":                 {"Infeasible", "Unschedulable", "OOMKilled", "Completed", "CrashLoopBackOff"},
	"Kind":                   {"ReplicaSet", "DaemonSet", "Job", "Node"},
	"APIVersion":             {"v1", "apps/v1"},
	"Name":                   {"a", "b", "web"},
	"ClaimName":              {"data", "data-a", "data-web"},
	"value":                  {"true", "false", "0.25vCPU 0.5GB", "a"},
}

func (f *filler) word(fieldName string, goType reflect.Type) string {
	for _, words := range [][]string{likelyWords[goType.Name()], likelyWords[fieldName]} {
		if len(words) > 0 && f.IntN(5) > 0 {
			return words[f.IntN(len(words))]
		}
	}
	return f.literals[f.IntN(len(f.literals))]
}

func fill[T any](f *filler) *T {
	object := new(T)
	f.fill(reflect.ValueOf(object).Elem(), "")
	return object
}

func (f *filler) fill(v reflect.Value, fieldName string) {
	switch target := v.Addr().Interface().(type) {
	case *metav1.TypeMeta, *metav1.FieldsV1:
	case *metav1.Time:
		*target = metav1.NewTime(time.Unix(1+f.Int64N(2e9), 0))
	case *resource.Quantity:
		suffixes := []string{"", "n", "u", "m", "Ki", "Mi", "Gi", "k", ".5"}
		*target = resource.MustParse(strconv.Itoa(f.IntN(5000)) + suffixes[f.IntN(len(suffixes))])
	case *intstr.IntOrString:
		*target = intstr.FromInt32(f.Int32N(100))
	case *corev1.VolumeSource:
		// A volume has one source, and now and then a second that the API server would refuse.
		for range 1 + f.IntN(10)/9 {
			f.fill(v.Field(f.IntN(v.NumField())), "")
		}
	default:
		f.fillByKind(v, fieldName)
	}
}

func (f *filler) fillByKind(v reflect.Value, fieldName string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(f.word(fieldName, v.Type()))
	case reflect.Bool:
		v.SetBool(f.IntN(3) > 0)
	case reflect.Int32, reflect.Int64:
		v.SetInt(max(f.Int64N(200)-50, 0))
	case reflect.Struct:
		for member, value := range v.Fields() {
			f.fill(value, member.Name)
		}
	case reflect.Pointer:
		if f.IntN(4) > 0 {
			v.Set(reflect.New(v.Type().Elem()))
			f.fill(v.Elem(), fieldName)
		}
	case reflect.Slice:
		items := f.IntN(3)
		if fieldName == "Volumes" {
			items = f.IntN(16) // so that each of the thirty kinds of volume comes up often
		}
		for range items {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			f.fill(v.Index(v.Len()-1), fieldName)
		}
	case reflect.Map:
		entries := f.IntN(4)
		if fieldName == "Annotations" {
			entries = f.IntN(len(f.literals))
		}
		v.Set(reflect.MakeMap(v.Type()))
		for range entries {
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			f.fill(key, "key")
			f.fill(value, "value")
			v.SetMapIndex(key, value)
		}
	}
}
