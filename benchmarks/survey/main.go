// Survey times every kind of fit, and the uses of a fitted model, through the library and through
// the command. It prints a Markdown table.
//
//	go run ./benchmarks/survey -rows 100,10000
//	go run ./benchmarks/survey -only 'predict|evaluate' -rows 10000 -classes 10,100,1000
//	go run ./benchmarks/survey houses.csv=price churn.csv
//
// The library's time starts from a table in memory, and the command's from the file. Growth is
// the library's time over that of the line above, beside the same ratio of the data's sizes.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/descent/descent/benchmarks/internal/process"
)

type survey struct {
	rows, columns, levels, classes counts
	only                           regexp.Regexp
	limit                          time.Duration
	dir, train                     string

	byTarget map[target][]*subject
	ownFiles bool // take the place of generated ones
	out      io.Writer
}

func main() {
	log.SetFlags(0)
	s := survey{rows: counts{100, 10_000, 1_000_000}, columns: counts{20}, levels: counts{10}, classes: counts{5}, out: os.Stdout}
	flag.Var(&s.rows, "rows", "numbers of rows; there are a tenth as many texts")
	flag.Var(&s.columns, "columns", "numbers of numeric columns")
	flag.Var(&s.levels, "levels", "numbers of levels of one more column, of text")
	flag.Var(&s.classes, "classes", "numbers of classes, for the trials with more than two")
	flag.TextVar(&s.only, "only", regexp.MustCompile(""), "a regular expression for the trials to run")
	flag.DurationVar(&s.limit, "limit", 30*time.Second, "most time for one run")
	flag.StringVar(&s.dir, "dir", filepath.Join(os.TempDir(), "descent-survey"), "where to keep the data, about 1 GB")
	flag.StringVar(&s.train, "train", "", "a built command, in place of building one")
	flag.Parse()
	if err := s.run(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (s *survey) run(files []string) (err error) {
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return err
	}
	if s.train == "" {
		if s.train, err = process.BuildTrain(s.dir); err != nil {
			return err
		}
	}
	s.byTarget = map[target][]*subject{}
	for _, file := range files {
		if err := s.addFile(file); err != nil {
			return err
		}
	}
	fmt.Fprintln(s.out, "| trial | data | Go, ms | growth | command, ms | its CPU, ms | its peak, MB | status |\n|---|---|---|---|---|---|---|---|")
	for _, t := range fitTrials {
		if s.ownFiles && generatedColumns.MatchString(t.name()) {
			continue
		}
		if err := s.each(t.target, t.name(), func(u *subject) timing { return s.fit(t, u) }); err != nil {
			return err
		}
	}
	for _, m := range usedModels {
		for _, t := range slices.DeleteFunc(slices.Clone(useTrials), func(t useTrial) bool { return t.refused(m) }) {
			if err := s.each(m.target, m.name()+": "+t.name, func(u *subject) timing { return s.use(t, m, u) }); err != nil {
				return err
			}
		}
	}
	return nil
}

var generatedColumns = regexp.MustCompile("~|x0|group")

func (t fitTrial) name() string {
	return strings.Join(strings.Fields(string(t.target)+" "+t.opts.Formula+" "+t.flags), " ")
}

// each prints a line for a trial on each of its subjects.
func (s *survey) each(t target, name string, measure func(*subject) timing) error {
	if !s.only.MatchString(name) {
		return nil
	}
	subjects, err := s.subjects(t)
	var last timing
	for i, u := range subjects {
		now, growth := measure(u), ""
		if i > 0 && u.size > 0 {
			growth = fmt.Sprintf("%.1f× for %.4g×", now.library.Seconds()/last.library.Seconds(), u.size/subjects[i-1].size)
		}
		fmt.Fprintf(s.out, "| %s | %s | %s | %s | %s | %s | %s | %s |\n", name, u.name, milliseconds(now.library), growth,
			milliseconds(now.command), milliseconds(now.commandCPU), figure(now.peak/1e6), now.status)
		last = now
	}
	return err
}

func milliseconds(d time.Duration) string { return figure(1000 * d.Seconds()) }

// figure leaves out what was not measured.
func figure(v float64) string {
	switch {
	case v == 0:
		return ""
	case v < 10:
		return fmt.Sprintf("%.2g", v)
	}
	return fmt.Sprintf("%.0f", v)
}

// counts is a flag such as 100,10000.
type counts []int

func (c *counts) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(*c), "[]"), " ", ",")
}

func (c *counts) Set(text string) error {
	*c = nil
	for word := range strings.SplitSeq(text, ",") {
		n, err := strconv.ParseUint(word, 10, 31)
		if err != nil {
			return err
		}
		*c = append(*c, int(n))
	}
	return nil
}
