package admin

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io"
	"io/fs"
	"net/http"
	"strings"
)

//go:embed assets
var assets embed.FS

const lockedDown = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// dashboard is the page, as one document. It links to nothing, so it need not know where it
// is mounted, and its policy can name by hash the only script and style that may run.
type dashboard struct{ html, policy string }

func newDashboard() dashboard {
	style, script := bundle("*.css"), bundle("*.js")
	return dashboard{
		html: strings.NewReplacer(
			"<style></style>", "<style>"+style+"</style>",
			"<script></script>", `<script type="module">`+script+"</script>",
		).Replace(bundle("index.html")),
		policy: lockedDown + "; connect-src 'self'; img-src data:; require-trusted-types-for 'script'" +
			"; style-src " + hashSource(style) + "; script-src " + hashSource(script),
	}
}

// bundle joins assets in the order of their names, with the line ends that a browser hashes.
func bundle(pattern string) string {
	var joined []byte
	names, _ := fs.Glob(assets, "assets/"+pattern) // neither can fail on embedded files
	for _, name := range names {
		content, _ := assets.ReadFile(name)
		joined = append(joined, content...)
	}
	return strings.ReplaceAll(string(joined), "\r\n", "\n")
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func (d dashboard) write(w http.ResponseWriter) {
	w.Header().Set("Content-Security-Policy", d.policy)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, d.html)
}
