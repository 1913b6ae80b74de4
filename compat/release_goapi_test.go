package compat

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"
)

func TestReleaseGoAPI(t *testing.T) {
	current := facts{}
	for _, pkg := range []string{"capacity", "collector", "reservation"} {
		names, err := filepath.Glob(filepath.Join(moduleRoot, pkg, "*.go"))
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range names {
			if strings.HasSuffix(name, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			apiFile{File: file, current: current}.addDeclarations()
		}
	}
	checkEveryRelease(t, "goapi", current)
}

// apiFile adds what one source file exports to the current facts.
type apiFile struct {
	*ast.File
	current facts
}

func (f apiFile) addDeclarations() {
	for _, declaration := range f.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			f.addFunc(d)
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				switch s := spec.(type) {
				case *ast.TypeSpec:
					f.addType(s)
				case *ast.ValueSpec:
					f.addValues(d.Tok, s)
				}
			}
		}
	}
}

func (f apiFile) addFunc(d *ast.FuncDecl) {
	name := d.Name.Name
	if d.Recv != nil {
		receiver := typeList(d.Recv)
		if !ast.IsExported(strings.TrimPrefix(receiver, "*")) {
			return
		}
		name = "(" + receiver + ")." + name
	}
	if d.Name.IsExported() {
		f.current.addf("%s: func %s(%s) (%s)", f.Name, name, typeList(d.Type.Params), typeList(d.Type.Results))
	}
}

func (f apiFile) addType(s *ast.TypeSpec) {
	if !s.Name.IsExported() {
		return
	}
	f.current.addf("%s: type %s", f.Name, s.Name)
	structure, isStruct := s.Type.(*ast.StructType)
	if !isStruct {
		f.current.addf("%s: type %s %s", f.Name, s.Name, types.ExprString(s.Type))
		return
	}
	f.current.addf("%s: type %s struct", f.Name, s.Name)
	for _, field := range structure.Fields.List {
		fieldType := types.ExprString(field.Type)
		for _, name := range field.Names {
			if !name.IsExported() {
				continue
			}
			f.current.addf("%s: field %s.%s", f.Name, s.Name, name)
			f.current.addf("%s: field %s.%s %s", f.Name, s.Name, name, fieldType)
		}
	}
}

func (f apiFile) addValues(keyword token.Token, s *ast.ValueSpec) {
	for i, name := range s.Names {
		if !name.IsExported() {
			continue
		}
		f.current.addf("%s: %s %s", f.Name, keyword, name)
		if s.Type != nil {
			f.current.addf("%s: %s %s %s", f.Name, keyword, name, types.ExprString(s.Type))
		}
		if i < len(s.Values) {
			if literal, ok := s.Values[i].(*ast.BasicLit); ok {
				f.current.addf("%s: %s %s = %s", f.Name, keyword, name, literal.Value)
			}
		}
	}
}

// typeList leaves out the names of parameters, on which no caller depends.
func typeList(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	var list []string
	for _, field := range fields.List {
		for range max(1, len(field.Names)) {
			list = append(list, types.ExprString(field.Type))
		}
	}
	return strings.Join(list, ", ")
}
