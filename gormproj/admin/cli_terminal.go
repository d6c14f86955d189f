package admin

import (
	"bufio"
	"context"
	"fmt"
	"os"

	"golang.org/x/term"
)

// isTerminal takes one of the CLI's streams.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// ask returns the line that is typed in answer.
func (c *invocation) ask(ctx context.Context, question string) (string, error) {
	fmt.Fprint(c.Stderr, question)
	answer := make(chan string, 1)
	go func() { // a read from a terminal cannot be interrupted
		lines := bufio.NewScanner(c.Stdin)
		lines.Scan()
		answer <- lines.Text()
	}()
	select {
	case typed := <-answer:
		return typed, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
