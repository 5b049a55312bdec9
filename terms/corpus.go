package terms

import (
	"bytes"
	"maps"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/descent/descent/datasets"
	"github.com/descent/descent/internal/indices"
	"github.com/descent/descent/internal/parallel"
)

// A corpus is the inverted index of a column of text, whose levels are its documents. A phrase is
// a word or a pair. Words are numbered as they first appear, and pairs after them.
type corpus struct {
	size  int // in documents
	words []string
	pairs [][2]int32
	// Phrase p occurs in the documents postings[start[p]:start[p+1]], which ascend and may repeat.
	start    []int32
	postings []int32

	mutex sync.Mutex
	// chosen has the phrases of each vocabulary that was learned here, under its first word.
	chosen map[weak.Pointer[string]][]int32
	last   *documents // one fit binds the same vocabulary several times
}

// corpora holds a function that gives each column's corpus for as long as the column lives, so
// that all the folds of a fit share it.
var corpora sync.Map

func corpusOf(column *datasets.Column, pool *parallel.Pool) *corpus {
	key, levels := weak.Make(column), column.Levels
	get, known := corpora.LoadOrStore(key, sync.OnceValue(func() *corpus { return newCorpus(levels, pool) }))
	if !known {
		runtime.AddCleanup(column, func(key weak.Pointer[datasets.Column]) { corpora.Delete(key) }, key)
	}
	return get.(func() *corpus)()
}

// A lexicon numbers words as they come.
type lexicon struct {
	words   []string
	numbers map[string]int32
}

func (l *lexicon) number(word []byte) int32 {
	number, known := l.numbers[string(word)]
	if !known {
		number, l.words = int32(len(l.words)), append(l.words, string(word))
		l.numbers[l.words[number]] = number
	}
	return number
}

// A shard is a run of documents as numbers of words, with −1 after each document.
type shard struct {
	lexicon
	tokens []int32
}

func newShard(texts []string) *shard {
	s, length := &shard{lexicon: lexicon{numbers: map[string]int32{}}}, 0
	for _, text := range texts {
		length += len(text)/5 + 1 // a guess
	}
	s.tokens = make([]int32, 0, length)
	var spaced []byte
	for _, text := range texts {
		spaced = appendWords(spaced[:0], text)
		for rest := spaced; len(rest) > 0; {
			end := bytes.IndexByte(rest, ' ')
			s.tokens, rest = append(s.tokens, s.number(rest[:end])), rest[end+1:]
		}
		s.tokens = append(s.tokens, -1)
	}
	return s
}

func newCorpus(texts []string, pool *parallel.Pool) *corpus {
	shards := make([]*shard, pool.Workers())
	pool.Run(len(shards), func(_, k int) {
		shards[k] = newShard(texts[k*len(texts)/len(shards) : (k+1)*len(texts)/len(shards)])
	})
	all := &shards[0].lexicon
	for _, s := range shards[1:] {
		numbers := make([]int32, len(s.words))
		for own, word := range s.words {
			numbers[own] = all.number([]byte(word))
		}
		for i, own := range s.tokens {
			if own >= 0 {
				s.tokens[i] = numbers[own]
			}
		}
	}
	c := &corpus{size: len(texts), words: all.words, chosen: map[weak.Pointer[string]][]int32{}}
	c.indexPairs(c.indexWords(shards))
	return c
}

// indexWords sorts the tokens by word, by counting. It returns what follows each posting.
func (c *corpus) indexWords(shards []*shard) (following []int32) {
	c.start = make([]int32, len(c.words)+1)
	for _, s := range shards {
		for _, word := range s.tokens {
			c.start[word+1]++
		}
	}
	c.start[0] = 0 // which has counted the ends of documents
	for word := range c.words {
		c.start[word+1] += c.start[word]
	}
	total, next, document := c.start[len(c.words)], slices.Clone(c.start), int32(0)
	c.postings, following = make([]int32, total, 2*total), make([]int32, total)
	for _, s := range shards {
		for i, word := range s.tokens {
			if word < 0 {
				document++
				continue
			}
			c.postings[next[word]], following[next[word]] = document, s.tokens[i+1]
			next[word]++
		}
	}
	return following
}

// indexPairs sorts each word's postings by the word that follows, which needs no table of all the pairs.
func (c *corpus) indexPairs(following []int32) {
	next := make([]int32, len(c.words)) // a count, and then a place, for each word that follows the one in hand
	for word := range c.words {
		from, to, known := c.start[word], c.start[word+1], len(c.pairs)
		for _, second := range following[from:to] {
			if second < 0 {
				continue
			}
			if next[second]++; next[second] == 1 {
				c.pairs = append(c.pairs, [2]int32{int32(word), second})
			}
		}
		for _, pair := range c.pairs[known:] {
			place := int32(len(c.postings))
			c.postings = c.postings[:place+next[pair[1]]]
			c.start, next[pair[1]] = append(c.start, int32(len(c.postings))), place
		}
		for i, second := range following[from:to] {
			if second >= 0 {
				c.postings[next[second]] = c.postings[int(from)+i]
				next[second]++
			}
		}
		for _, pair := range c.pairs[known:] {
			next[pair[1]] = 0
		}
	}
}

func (c *corpus) spell(phrase int32) string {
	if int(phrase) < len(c.words) {
		return c.words[phrase]
	}
	pair := c.pairs[int(phrase)-len(c.words)]
	return c.words[pair[0]] + " " + c.words[pair[1]]
}

// rowCounts returns the weight of the rows that have each phrase, from each document's share of the total.
func (c *corpus) rowCounts(shares []float64, total float64) []float64 {
	counts := make([]float64, len(c.start)-1)
	for phrase := range counts {
		last, share := int32(-1), 0.0
		for _, document := range c.postings[c.start[phrase]:c.start[phrase+1]] {
			if document != last {
				last, share = document, share+shares[document]
			}
		}
		counts[phrase] = share * total
	}
	return counts
}

// documents are the TF-IDF of some phrases, for each of a column's levels or else for each of its rows.
type documents struct {
	Sparse
	phrases []int32
	idf     []float64
	byRow   bool
}

// encode gives a tile's rows. They need no copy if the documents are by row.
func (d *documents) encode(t *Tile, column *datasets.Column, s *Sparse) Sparse {
	if d.byRow {
		return Sparse{Start: d.Start[t.First:][:t.Rows+1], Index: d.Index, Value: d.Value}
	}
	for _, code := range t.Codes(column) {
		from, to := d.Start[code], d.Start[code+1]
		s.Index, s.Value = append(s.Index, d.Index[from:to]...), append(s.Value, d.Value[from:to]...)
		s.Start = append(s.Start, int32(len(s.Index)))
	}
	return *s
}

// remember notes which phrases a vocabulary spells, and forgets the vocabularies that are gone.
func (c *corpus) remember(vocabulary []string, phrases []int32) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	maps.DeleteFunc(c.chosen, func(first weak.Pointer[string], _ []int32) bool { return first.Value() == nil })
	if len(vocabulary) > 0 {
		c.chosen[weak.Make(&vocabulary[0])] = phrases
	}
}

// learnedFrom returns the rows of a column's levels if the words were learned from it, which spares
// cutting it up again, and otherwise nil.
func (w Words) learnedFrom(table *Table, column *datasets.Column) *documents {
	if _, known := corpora.Load(weak.Make(column)); !known {
		return nil
	}
	c := corpusOf(column, table.pool)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	phrases := c.chosen[weak.Make(&w.Vocabulary[0])]
	if phrases == nil {
		return nil
	}
	if c.last == nil || !slices.Equal(c.last.phrases, phrases) || !slices.Equal(c.last.idf, w.IDF) {
		c.last = nil // whose memory the next may have
		var codes []int32
		if j, err := table.Find(column.Name); err == nil && table.Spilled() == 0 {
			codes, _ = table.Codes(j) // which only a disk could fail
		}
		c.last = c.documents(table.pool, phrases, w.IDF, codes)
	}
	return c.last
}

// documents lays them out by row, given each row's code, unless they repeat too often for that.
func (c *corpus) documents(pool *parallel.Pool, phrases []int32, idf []float64, codes []int32) *documents {
	lengths, distinct, all := make([]int32, c.size), 0, 0
	c.eachOccurrence(pool, phrases, func(document int32, _, _ int) { lengths[document]++ })
	for _, length := range lengths {
		distinct += int(length)
	}
	for _, code := range codes {
		all += int(lengths[code])
	}
	d, order := &documents{phrases: phrases, idf: idf, byRow: codes != nil && all <= 2*distinct}, codes
	if !d.byRow {
		order = indices.UpTo[int32](c.size)
	}
	d.Start = make([]int32, len(order)+1)
	next := slices.Repeat([]int32{-1}, c.size) // where each document is written: at its last place, if any
	for i, document := range order {
		next[document], d.Start[i+1] = d.Start[i], d.Start[i]+lengths[document]
	}
	d.Index, d.Value = make([]int32, d.Start[len(order)]), make([]float64, d.Start[len(order)])
	c.eachOccurrence(pool, phrases, func(document int32, input, count int) {
		if at := next[document]; at >= 0 {
			d.Index[at], d.Value[at], next[document] = int32(input), termFrequency(count)*idf[input], at+1
		}
	})
	for i, document := range order {
		at, from, to := d.Start[i], next[document]-lengths[document], next[document]
		if at != from {
			copy(d.Index[at:], d.Index[from:to])
			copy(d.Value[at:], d.Value[from:to])
		}
		normalise(d.Value[at:d.Start[i+1]])
	}
	return d
}

// eachOccurrence visits each document that has one of the phrases, with that one's position among
// them and its count. One goroutine sees all of a document's, in order. It takes a band of
// documents at a time, whose rows stay in cache while every phrase adds to them.
func (c *corpus) eachOccurrence(pool *parallel.Pool, phrases []int32, visit func(document int32, input, count int)) {
	const bands = 4
	pool.Run(bands, func(_, band int) {
		from, to := int32(band*c.size/bands), int32((band+1)*c.size/bands)
		for input, phrase := range phrases {
			postings := c.postings[c.start[phrase]:c.start[phrase+1]]
			at, _ := slices.BinarySearch(postings, from)
			for at < len(postings) && postings[at] < to {
				document, first := postings[at], at
				for at++; at < len(postings) && postings[at] == document; at++ {
				}
				visit(document, input, at-first)
			}
		}
	})
}
