package docs

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryExportedNameIsShown(t *testing.T) {
	code := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	manual := pages(t)
	delete(manual, "changelog.md") // it also names what has gone
	shown := strings.Join(code.FindAllString(strings.Join(slices.Collect(maps.Values(manual)), "\n"), -1), "\n")
	for _, dir := range []string{"gormproj", "gormproj/admin", "gormproj/natsbridge", "fxmodule", "testkit", "keys"} {
		api := documentationOf(t, dir)
		for _, name := range exportsOf(api) {
			if !mentions(shown, name) && !mentions(api.Doc, name) {
				t.Errorf("%s exports %s, which neither the manual nor the package comment shows", dir, name)
			}
		}
	}
}

func mentions(text, name string) bool {
	return regexp.MustCompile(`\b` + name + `\b`).MatchString(text)
}

func documentationOf(t *testing.T, dir string) *doc.Package {
	paths, err := filepath.Glob(filepath.Join("..", dir, "*.go"))
	if err != nil {
		t.Fatal(err)
	}
	set := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		file, err := parser.ParseFile(set, path, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	api, err := doc.NewFromFiles(set, files, dir)
	if err != nil {
		t.Fatal(err)
	}
	return api
}

// exportsOf leaves out fields, which their types' comments show.
func exportsOf(api *doc.Package) (names []string) {
	funcs, values := api.Funcs, slices.Concat(api.Consts, api.Vars)
	for _, t := range api.Types {
		names = append(names, t.Name)
		funcs, values = slices.Concat(funcs, t.Funcs, t.Methods), slices.Concat(values, t.Consts, t.Vars)
	}
	for _, f := range funcs {
		names = append(names, f.Name)
	}
	for _, v := range values {
		names = append(names, v.Names...)
	}
	return names
}
