package main

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inspector shows each report in a frame as wide as a phone and one as wide as a desktop,
// and writes down what the browser made of them.
const inspector = `<!doctype html><body>%s<pre id="found"></pre><script>
onload = () => found.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
	const page = frame.contentDocument, charts = [...page.querySelectorAll("svg.chart")];
	return {
		name: frame.getAttribute("src"),
		overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
		foreign: page.querySelectorAll("script, img, [src], [href]").length,
		text: page.body.innerText,
		charts: charts.length,
		drawn: charts.filter(chart => chart.clientWidth > 250 && chart.querySelector("svg").getBBox().width > 0).length,
	};
}))</script>`

func TestReportsInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
	const column, level, file = "<script>alert(1)</script>", "</td></svg><img src=x>", "<img src=y>.csv"
	dir, data := t.TempDir(), column+",kind,y\n"
	for i := range 90 {
		data += fmt.Sprintf("%d,%s,%d\n", i%17, []string{level, "plain"}[i%2], i%17+i%7+3*(i%2))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(data), 0o666))

	var frames string
	for name, args := range map[string][]string{
		"regression.html": {"fit", "--l1", "cv"}, "classes.html": {"fit", "--target", "kind"}, "compare.html": {"compare"},
	} {
		command := exec.Command("train", append(args, file, "--report", name)...)
		command.Dir = dir
		out, err := command.CombinedOutput()
		require.NoError(t, err, string(out))
		frames += fmt.Sprintf(`<iframe src="%s" width="360"></iframe><iframe src="%[1]s" width="1280"></iframe>`, name)
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "index.html"), fmt.Appendf(nil, inspector, frames), 0o666))
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()

	var pages []struct {
		Name, Text                       string
		Overflow, Foreign, Charts, Drawn int
	}
	found := regexp.MustCompile(`(?s)<pre id="found">(.*?)</pre>`).FindStringSubmatch(browse(t, chromium, server.URL))
	require.NotNil(t, found)
	require.NoError(t, json.Unmarshal([]byte(html.UnescapeString(found[1])), &pages))
	require.Len(t, pages, 6)
	for _, p := range pages {
		assert.Zero(t, p.Overflow, "%s is too wide", p.Name)
		assert.Zero(t, p.Foreign, "%s has elements from the data", p.Name)
		assert.GreaterOrEqual(t, p.Charts, 5, p.Name)
		assert.Equal(t, p.Charts, p.Drawn, p.Name)
		for _, text := range []string{column, "'" + file + "' --report " + p.Name} {
			assert.Contains(t, p.Text, text)
		}
		assert.Contains(t, p.Text, level)
	}
}

// browse returns a page's elements once it has loaded.
func browse(t *testing.T, chromium, url string) string {
	args := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --dump-dom")
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // without which Chromium refuses to run as root
	}
	out, err := exec.CommandContext(t.Context(), chromium, append(args, "--user-data-dir="+t.TempDir(), url)...).Output()
	require.NoError(t, err)
	return string(out)
}

func TestAShellReadsAWordBackAsItWas(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil || filepath.Separator != '/' {
		t.Skip("there is no Unix shell")
	}
	for _, word := range []string{"plain.csv", `\t`, `a\,b`, "", "it's", "a b", "a\nb", "$HOME", "y~x*z"} {
		echoed, err := exec.Command("sh", "-c", "printf '[%s]' first "+shellWord(word)).Output()
		require.NoError(t, err)
		assert.Equal(t, "[first]["+word+"]", string(echoed))
	}
}
