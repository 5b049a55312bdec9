package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/words"
	"github.com/descent/descent/model"
)

// oddCells counts, over the tables of a scan, the cells that are unlike any in training.
type oddCells struct {
	mismatches map[string]model.Mismatch
	gaps       map[string]int // has the columns whose gaps the model knows nothing of
}

func newOddCells(m *model.Model) oddCells {
	o := oddCells{map[string]model.Mismatch{}, map[string]int{}}
	for _, column := range m.Columns() {
		o.gaps[column] = 0
	}
	for _, column := range m.Schema.ColumnsWithGaps() {
		delete(o.gaps, column.Name)
	}
	return o
}

func (o oddCells) add(columns []datasets.Column, mismatches []model.Mismatch) {
	for _, c := range columns {
		if _, counted := o.gaps[c.Name]; counted {
			o.gaps[c.Name] += c.Gaps
		}
	}
	for _, m := range mismatches {
		m.Respelled += o.mismatches[m.Column].Respelled
		m.Unseen += o.mismatches[m.Column].Unseen
		o.mismatches[m.Column] = m
	}
}

func (o oddCells) notes() (notes []string) {
	for _, column := range slices.Sorted(maps.Keys(o.mismatches)) {
		notes = append(notes, o.mismatches[column].String())
	}
	gapped := slices.DeleteFunc(slices.Sorted(maps.Keys(o.gaps)), func(column string) bool { return o.gaps[column] == 0 })
	if len(gapped) == 0 {
		return notes
	}
	slices.SortStableFunc(gapped, func(a, b string) int { return o.gaps[b] - o.gaps[a] })
	return append(notes, fmt.Sprintf("%q is missing in %s, and taken as typical there, as the model learned nothing of its gaps.%s",
		gapped[0], words.Count(o.gaps[gapped[0]], "row"), words.Likewise(gapped[1:])))
}
