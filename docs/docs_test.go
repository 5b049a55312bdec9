// Package docs_test runs what the manual shows: each train command in an sh block, each command in
// a console block, which must print the lines below it, and each go block. A page has a folder of
// sample files to itself, and runs from top to bottom.
package docs_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type page struct{ path, text string }

func pages(t *testing.T) (all []page) {
	for _, pattern := range []string{"../*.md", "*.md"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			all = append(all, page{path, string(text)})
		}
	}
	return all
}

func (p page) name() string { return strings.TrimSuffix(filepath.Base(p.path), ".md") }

func (p page) blocks(language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(p.text, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// An example is a command, and those lines of its output that the page shows.
type example struct {
	command string
	shown   []string
}

func (p page) examples() (all []example) {
	for _, block := range regexp.MustCompile("(?ms)^```(sh|console)\n(.*?)^```").FindAllStringSubmatch(p.text, -1) {
		for line := range strings.Lines(block[2]) {
			line = strings.Replace(line, "go run ./cmd/train", "train", 1)
			switch {
			case strings.HasPrefix(line, "$ "):
				all = append(all, example{command: line[2:]})
			case block[1] == "console":
				all[len(all)-1].shown = append(all[len(all)-1].shown, line)
			case strings.HasPrefix(line, "train "), strings.HasPrefix(line, "mkdir "):
				all = append(all, example{command: line})
			}
		}
	}
	return all
}

// figures are numbers and sparklines, whose last digits depend on the processor.
var figures = regexp.MustCompile(`-?\d[\d.,]*(e[-+]\d+)?( m?s\b)?|[▁-█]+`)

func wording(line string) string {
	return strings.Join(strings.Fields(figures.ReplaceAllString(line, "#")), " ")
}

func (e example) check(t *testing.T, dir string) {
	command := exec.Command("sh", "-c", e.command)
	command.Dir = dir
	out, err := command.CombinedOutput()
	showsError := len(e.shown) > 0 && strings.HasPrefix(e.shown[0], "train: ")
	require.Equal(t, showsError, err != nil, "%s%s", e.command, out)
	printed := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		printed[wording(line)] = true
	}
	for _, line := range e.shown {
		assert.True(t, printed[wording(line)], "%sdoes not print\n%sin\n%s", e.command, line, out)
	}
}

func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	command := exec.Command(program, args...)
	command.Dir = dir
	out, err := command.CombinedOutput()
	require.NoError(t, err, "%s %q\n%s", program, args, out)
}

func TestTheManualRuns(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the commands are for a POSIX shell")
	}
	work := t.TempDir()
	run(t, "..", "go", "build", "-o", filepath.Join(work, "bin", "train"), "./cmd/train")
	t.Setenv("PATH", filepath.Join(work, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))

	commands := 0
	for _, p := range pages(t) {
		dir := filepath.Join(work, p.name())
		writeSamples(t, dir)
		for _, e := range p.examples() {
			e.check(t, dir)
			commands++
		}
	}
	assert.Greater(t, commands, 15)

	program := buildSnippets(t, work, pages(t))
	for _, p := range pages(t) {
		if p.blocks("go") != nil {
			run(t, filepath.Join(work, p.name()), program, p.name())
		}
	}
}

// writeSamples writes the files that the pages name.
func writeSamples(t *testing.T, dir string) {
	rng := rand.New(rand.NewPCG(1, 2))
	customers, houses, doses := "id,plan,joined,calls,churn\n", "area,rooms,district,price\n", "dose,rate\n"
	ames := "Gr_Liv_Area,Total_Bsmt_SF,Lot_Area,Year_Built,Garage_Cars,Overall_Cond,Neighborhood,Longitude,Latitude,Sale_Price\n"
	for i := range 120 {
		calls, area, dose := rng.IntN(12), 40+100*rng.Float64(), 8*rng.Float64()
		customers += fmt.Sprintf("%d,%s,2024-%02d-15,%d,%s\n", i, []string{"basic", "plus"}[i%2], 1+i%12, calls, []string{"no", "yes"}[(calls+rng.IntN(12))/12])
		houses += fmt.Sprintf("%.1f,%d,%c,%.0f\n", area, int(area/25)+i%2, 'A'+i%3, 3*area+20*math.Sin(float64(i)))
		ames += fmt.Sprintf("%.0f,%.0f,%d,%d,%d,%c,%c,%d,%d,%.0f\n", 11*area, 90*dose, 4000+i*i, 1900+i*7%110, i%4, 'p'+i%5, 'A'+i%3, i%11, i%13, 1500*area+4e3*dose)
		doses += fmt.Sprintf("%.2f,%.1f\n", dose, 120*dose/(2+dose)+rng.NormFloat64())
	}
	require.NoError(t, os.MkdirAll(dir, 0o777))
	for text, names := range map[string]string{
		customers: "data new big january february",
		houses:    "houses",
		doses:     "doses",
		ames:      "ames",
		strings.Replace(customers, "churn", "letter", 1): "letters",
	} {
		for name := range strings.FieldsSeq(names) {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name+".csv"), []byte(text), 0o666))
		}
	}
	run(t, "..", "cp", "datasets/sample/penguins.csv", dir)
	run(t, dir, "train", "data.csv", "--out", "model.json")
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, p := range pages(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(p.text, -1) {
			target := p.path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(p.path), link[1])
			}
			text, err := os.ReadFile(target)
			if assert.NoError(t, err, p.path) && link[2] != "" {
				assert.Contains(t, anchors(string(text)), link[2], "%s links to %s", p.path, target)
			}
		}
	}
}

// anchors returns the names by which links reach a page's headings.
func anchors(text string) (names []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(text, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}
