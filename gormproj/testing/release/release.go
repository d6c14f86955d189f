// Package release builds programs against the library as it was at an earlier commit.
package release

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Commits has the commit of the release that wrote each earlier stored format.
var Commits = map[int]string{1: "e56c426", 2: "17160b7"}

// ErrNoCommit is what a shallow clone gives, or a copy of the source without its history.
var ErrNoCommit = errors.New("the commit is not in this clone")

// Tree is a directory with a commit's source.
type Tree string

// Extract writes the commit's source into dir. The working directory must be inside the clone.
func Extract(ctx context.Context, commit, dir string) (Tree, error) {
	if _, err := run(ctx, ".", "git", "cat-file", "-e", commit+"^{commit}"); err != nil {
		return "", fmt.Errorf("%w: fetch %s, as with git fetch --unshallow (%w)", ErrNoCommit, commit, err)
	}
	root, err := run(ctx, ".", "git", "rev-parse", "--show-toplevel")
	if err != nil {
		return "", err
	}
	archive := filepath.Join(dir, "source.tar")
	if _, err := run(ctx, root, "git", "archive", "--prefix=source/", "-o", archive, commit); err != nil {
		return "", err
	}
	_, err = run(ctx, dir, "tar", "-xf", archive)
	return Tree(filepath.Join(dir, "source")), err
}

// Add copies a directory into the tree, as the package pkg.
func (t Tree) Add(pkg, dir string) error {
	return os.CopyFS(filepath.Join(string(t), pkg), os.DirFS(dir))
}

// Build compiles one of the tree's main packages, and returns the program's path.
func (t Tree) Build(ctx context.Context, pkg string) (string, error) {
	program := filepath.Join(string(t), filepath.Base(pkg)+".bin")
	// With -trimpath, the dependencies would be compiled anew.
	_, err := run(ctx, string(t), "go", "build", "-buildvcs=false", "-o", program, "./"+pkg)
	return program, err
}

func run(ctx context.Context, dir, program string, args ...string) (string, error) {
	var diagnostics strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr = dir, &diagnostics
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w: %s", program, args[0], err, strings.TrimSpace(diagnostics.String()))
	}
	return strings.TrimSpace(string(output)), nil
}
