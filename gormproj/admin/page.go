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

// dashboard is the page with its script and style inlined, so it works under any prefix. policy is its
// Content-Security-Policy, which allows only that script and style, by hash.
type dashboard struct{ html, policy string }

// newDashboard joins the scripts into one module. Only the last, main.js, does anything when it is loaded.
func newDashboard() dashboard {
	style, script := bundle("*.css"), bundle("lib/*.js")+bundle("views/*.js")+bundle("*.js")
	return dashboard{
		html: strings.NewReplacer(
			"<style></style>", "<style>"+style+"</style>",
			"<script></script>", `<script type="module">`+script+"</script>",
		).Replace(bundle("index.html")),
		policy: lockedDown + "; connect-src 'self'; img-src data:; require-trusted-types-for 'script'" +
			"; style-src " + hashSource(style) + "; script-src " + hashSource(script),
	}
}

// bundle joins the matching assets in name order. It converts CRLF to LF, as a browser does before hashing.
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

func (d dashboard) write(w http.ResponseWriter, code int) {
	w.Header().Set("Content-Security-Policy", d.policy)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(code)
	_, _ = io.WriteString(w, d.html)
}
