package datasets

import (
	"fmt"
	"slices"
	"strings"

	"github.com/descent/descent/datasets/internal/format"
	"github.com/descent/descent/datasets/internal/parse"
	"github.com/descent/descent/datasets/internal/source"
	"github.com/descent/descent/internal/words"
)

// fileNotes say how the files were read. Those that were read alike share a note.
type fileNotes []fileNote

type fileNote struct {
	first, text string
	files       int
}

func (n *fileNotes) add(s *source.File) {
	text := s.Note()
	if i := slices.IndexFunc(*n, func(other fileNote) bool { return other.text == text }); i >= 0 {
		(*n)[i].files++
	} else if text != "" {
		*n = append(*n, fileNote{first: s.Name, text: text, files: 1})
	}
}

func (n fileNotes) list() (notes []string) {
	for _, note := range n {
		notes = append(notes, nameFiles(note.first, note.files)+": "+note.text)
	}
	return notes
}

func nameFiles(first string, files int) string {
	if files == 1 {
		return first
	}
	return first + " and " + words.Count(files-1, "more file")
}

// columnNotes names the columns whose values are not the numbers that the file shows.
func (b *builder) columnNotes() (notes []string) {
	var percentages, times, measures []string
	for i, c := range b.columns {
		switch {
		case c.Err != nil:
		case c.Kind == Date && c.Layout != parse.ISOLayout && !b.plan.columns[i].fixedLayout && c.Layout != b.plan.columns[i].usual:
			note := fmt.Sprintf("column %q has dates like %s", c.Name, parse.ExampleDate(c.Layout))
			if !strings.Contains(c.Layout, "2006") {
				note += ", whose years are taken to be from 1969 to 2068"
			}
			notes = append(notes, note)
		case b.tallies[i].Found().Units[0].Unit == "%":
			percentages = append(percentages, c.Name)
		case c.Unit == format.Hours:
			times = append(times, c.Name)
		case b.plan.columns[i].suffixed:
			measures = append(measures, c.Name)
		}
	}
	if len(percentages) > 0 {
		notes = append(notes, "percentages in "+words.QuoteList(percentages, 3)+" are read as fractions")
	}
	if len(times) > 0 {
		notes = append(notes, "times in "+words.QuoteList(times, 3)+" are read as hours")
	}
	if len(measures) > 0 {
		notes = append(notes, "cells in "+words.QuoteList(measures, 3)+" are read as numbers with a unit; --categorical reads them as text")
	}
	return notes
}
