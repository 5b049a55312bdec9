package main

import (
	_ "embed"
	"fmt"
)

//go:embed peers/vowpal.py
var vowpalScript string

// outOfCore races the whole command, with a quarter of the memory that its table needs, against
// itself with enough and against Vowpal Wabbit.
func (b *bench) outOfCore(w workload) error {
	const limit, slowest, goal = "100MB", 0.5, 2
	path, err := b.file(w)
	if err != nil {
		return err
	}
	saved := path + ".model.json"
	inMemory := command(b.train, append(w.flags(), path, "--out", saved)...)
	spilled := command(b.train, append(w.flags(), path, "--out", saved, "--memory", limit)...)
	r, err := b.race("out of core, file to model", slowest, spilled, inMemory)
	if err != nil {
		return err
	}
	r.theirs.Name = "descent in memory"
	r.check = fmt.Sprintf("peak memory %.0f MB of %s; in memory %.0f MB", r.ours.Value/1e6, limit, r.theirs.Value/1e6)
	r.print()

	vowpal, err := startPeer(b.vowpal, vowpalScript)
	if vowpal == nil || err != nil {
		return err
	}
	defer vowpal.stop()
	for _, method := range []string{"online", "bfgs"} {
		job := request{Do: method, File: path, Model: saved, objective: w.objective}
		if r, err = b.race("out of core, file to model", goal, spilled, vowpal.contender(job)); err != nil {
			return err
		}
		r.check = fmt.Sprintf("their F is above ours by %.0e of it", r.theirs.Value/r.theirs.Ours-1)
		r.print()
	}
	return nil
}
