package collective

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"slices"
)

// Gather returns every rank's value, in the ranks' order. Only exported fields travel.
func Gather[T any](g *Group, own T) ([]T, error) {
	if g == nil {
		return []T{own}, nil
	}
	return gather(g, &own)
}

// Broadcast returns the value that one rank produces.
func Broadcast[T any](g *Group, from int, produce func() (T, error)) (value T, err error) {
	var own *T
	if g.Rank() == from {
		if value, err = produce(); err != nil || g == nil {
			return value, g.Fail(err)
		}
		own = &value
	}
	values, err := gather(g, own)
	if err != nil {
		return value, err
	}
	return values[from], nil
}

// Same returns the given error on all ranks, unless they have the same text.
func Same(g *Group, own string, otherwise error) error {
	first, err := Broadcast(g, 0, func() (string, error) { return own, nil })
	if err != nil {
		return err
	}
	differs, err := Any(g, own != first)
	if differs {
		return otherwise
	}
	return err
}

// Any reports whether something holds on at least one rank.
func Any(g *Group, holds bool) (bool, error) {
	var count [1]float64
	if holds {
		count[0] = 1
	}
	err := g.Sum(count[:])
	return count[0] > 0, err
}

// gather gives the zero value for a rank whose own is nil.
func gather[T any](g *Group, own *T) ([]T, error) {
	var encoded bytes.Buffer
	if own != nil {
		if err := gob.NewEncoder(&encoded).Encode(own); err != nil {
			return nil, g.Fail(err)
		}
	}
	texts, err := gatherBytes(g, encoded.Bytes())
	if err != nil {
		return nil, err
	}
	values := make([]T, len(texts))
	for rank, text := range texts {
		if len(text) == 0 {
			continue
		}
		if err := gob.NewDecoder(bytes.NewReader(text)).Decode(&values[rank]); err != nil {
			return nil, g.Fail(err)
		}
	}
	return values, nil
}

// wordBytes is how many bytes a float64 holds exactly, as a whole number.
const wordBytes = 6

// gatherBytes gives each rank a place of its own in one sum, where the others leave zeros.
func gatherBytes(r Reducer, own []byte) ([][]byte, error) {
	sizes := make([]float64, r.Size())
	sizes[r.Rank()] = float64(len(own))
	if err := r.Sum(sizes); err != nil {
		return nil, err
	}
	starts := make([]int, len(sizes)+1)
	for rank, size := range sizes {
		starts[rank+1] = starts[rank] + (int(size)+wordBytes-1)/wordBytes
	}
	words, at := make([]float64, starts[len(sizes)]), starts[r.Rank()]
	for part := range slices.Chunk(own, wordBytes) {
		var word [8]byte
		copy(word[:], part)
		words[at] = float64(binary.LittleEndian.Uint64(word[:]))
		at++
	}
	if err := r.Sum(words); err != nil {
		return nil, err
	}
	all := make([]byte, 0, wordBytes*len(words)+8)
	for _, word := range words {
		all = binary.LittleEndian.AppendUint64(all, uint64(word))[:len(all)+wordBytes]
	}
	texts := make([][]byte, len(sizes))
	for rank, size := range sizes {
		texts[rank] = all[wordBytes*starts[rank]:][:int(size)]
	}
	return texts, nil
}
