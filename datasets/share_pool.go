package datasets

import (
	"slices"

	"github.com/descent/descent/internal/collective"
	"github.com/descent/descent/internal/format"
	"github.com/descent/descent/internal/storage"
)

// inTurn lets each rank tell all the others what the ranks before it have not. So no more
// travels than they hold between them, however many they are.
func inTurn[T any](ranks *collective.Group, tell func() T, hear func(T)) error {
	for rank := range ranks.Size() {
		news, err := collective.Broadcast(ranks, rank, func() (T, error) { return tell(), nil })
		if err != nil {
			return err
		}
		hear(news)
	}
	return nil
}

// spellings are some entries of a dictionary.
type spellings struct {
	Raw  []string
	Full bool
}

// poolSpellings returns dictionaries of all the ranks' spellings, which are the same on every
// rank, and adds those to this rank's own.
func (p sharedPass) poolSpellings() ([]*dictionary, error) {
	pooled := newBuilder(p.plan, nil).dictionaries
	if !slices.ContainsFunc(pooled, func(d *dictionary) bool { return d != nil }) {
		return pooled, nil
	}
	return pooled, inTurn(p.ranks, func() map[int]spellings {
		news := map[int]spellings{}
		for i, d := range p.dictionaries {
			if d != nil && !pooled[i].full.Load() {
				news[i] = d.beyond(pooled[i])
			}
		}
		return news
	}, func(news map[int]spellings) {
		for i, s := range news {
			pooled[i].learn(s)
			p.dictionaries[i].learn(s)
		}
	})
}

// beyond returns the spellings that another dictionary lacks.
func (d *dictionary) beyond(other *dictionary) spellings {
	s, slots := spellings{Full: d.full.Load()}, *other.slots.Load()
	for _, e := range d.entries {
		if _, known := probe(slots, e.hash, e.raw); known == nil {
			s.Raw = append(s.Raw, e.raw)
		}
	}
	return s
}

func (d *dictionary) learn(s spellings) {
	var word format.Words
	for _, raw := range s.Raw {
		word.Reset()
		word.AddField([]byte(raw))
		d.findWord(&word, 0)
	}
	if s.Full {
		d.full.Store(true)
	}
}

// poolIndices adds the other ranks' LIBSVM indices to this one's.
func (p sharedPass) poolIndices() error {
	if !p.plan.sparse {
		return nil
	}
	var told storage.IndexSet
	own := p.store.Indices.List()
	return inTurn(p.ranks, func() (news []int32) {
		for _, index := range own {
			if !told.Has(index) {
				news = append(news, int32(index))
			}
		}
		return news
	}, func(news []int32) {
		told.Add(news)
		p.store.Indices.Add(news)
	})
}

// settleUnfit judges the Number and Date columns as [Table.Unfit] would have judged them whole.
func (t *Table) settleUnfit(ranks *collective.Group) error {
	own := make([]glimpse, len(t.columns))
	for i := range t.columns {
		if c := &t.columns[i]; c.Kind != Text && c.Err == nil {
			own[i] = t.glimpse(c)
		}
	}
	all, err := collective.Gather(ranks, own)
	if err != nil {
		return err
	}
	for i := range t.columns {
		var whole glimpse
		for _, share := range all {
			g := share[i]
			whole = glimpse{whole.Varies || g.Varies, whole.Fractions || g.Fractions, append(whole.Values, g.Values...)}
		}
		if c := &t.columns[i]; c.Kind != Text && c.Err == nil {
			c.unfit = whole.judge(c, t.share.Total)
		}
	}
	return nil
}

// agreeOnRoom leaves every rank the room of the one that has least.
func (t *Table) agreeOnRoom(ranks *collective.Group) error {
	all, err := collective.Gather(ranks, storage.Of(t).Room())
	if err == nil {
		storage.Of(t).LimitRoom(slices.Min(all))
	}
	return err
}
