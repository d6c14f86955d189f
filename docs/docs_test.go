// Package docs holds the manual, and checks it against the code.
package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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

func TestLinksLeadToHeadings(t *testing.T) {
	for path, text := range pages(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+\.md)?#([^)]+)\)`).FindAllStringSubmatch(text, -1) {
			target := text
			if link[1] != "" {
				target = read(t, filepath.Join(filepath.Dir(path), link[1]))
			}
			if !slices.Contains(anchors(target), link[2]) {
				t.Errorf("%s links to a heading that does not exist: %s", path, link[0])
			}
		}
	}
}

func anchors(page string) (all []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		all = append(all, strings.ReplaceAll(words, " ", "-"))
	}
	return all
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
