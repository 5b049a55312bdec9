package storage

import "github.com/descent/descent/internal/parallel"

// A recoding turns what a block was given while the file was being read into what the
// whole file implies.
type recoding struct {
	finals  [][]int32
	indices *IndexSet
}

// Recode replaces each code c in the jth column of codes by finals[j][c], unless finals[j] is nil.
// It is for the maker of a table, before anyone else has it.
func (t *Table) Recode(finals [][]int32, threads int) error {
	t.recode(recoding{finals: finals}, threads)
	return t.spill.failure()
}

func (t *Table) recode(r recoding, threads int) {
	const blocksWorthAThread = 16
	if len(r.finals) == 0 && r.indices == nil {
		return
	}
	parallel.New(max(1, min(threads, len(t.blocks)/blocksWorthAThread))).Run(len(t.blocks), func(_, i int) { r.apply(t.blocks[i]) })
	t.spill.recode(r)
}

// recode changes the file in place, which spares every later pass the work.
func (s *spill) recode(recode recoding) {
	if s == nil {
		return
	}
	var b Block
	for _, r := range s.records {
		s.shape(&b, r)
		parts := b.parts()
		if s.err == nil {
			s.err = transfer(s.file.ReadAt, parts[:recodedParts], r.offset)
		}
		if s.err != nil {
			return
		}
		recode.apply(&b)
		s.err = transfer(s.file.WriteAt, parts[:recodedParts], r.offset)
	}
}

func (r recoding) apply(b *Block) {
	for slot, final := range r.finals {
		if final == nil {
			continue
		}
		codes := b.codes[slot*b.stride:][:b.Rows]
		for i, code := range codes {
			codes[i] = final[code]
		}
	}
	if r.indices != nil {
		for i, index := range b.Sparse.Index {
			b.Sparse.Index[i] = r.indices.position(index)
		}
	}
}
