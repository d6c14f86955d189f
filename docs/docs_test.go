// Package docs holds the manual, and checks it against the code.
package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// pages returns the manual's text by path.
func pages(t *testing.T) map[string]string {
	paths, err := filepath.Glob("*.md")
	if err != nil {
		t.Fatal(err)
	}
	text := map[string]string{}
	for _, path := range append(paths, "../README.md") {
		text[path] = read(t, path)
	}
	return text
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func unspaced(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestGoBlocksAreQuotedFromFilesThatCompile(t *testing.T) {
	var sources strings.Builder
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") {
			sources.WriteString(unspaced(read(t, path)) + "\n")
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for path, text := range pages(t) {
		for _, block := range regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllStringSubmatch(text, -1) {
			if !strings.Contains(sources.String(), unspaced(block[1])) {
				t.Errorf("%s quotes code that is in no Go file:\n%s", path, block[1])
			}
		}
	}
}

func TestLinksLeadToFiles(t *testing.T) {
	for path, text := range pages(t) {
		prose := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(text, "")
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`).FindAllStringSubmatch(prose, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
