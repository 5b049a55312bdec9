package network

import (
	"sync/atomic"

	"github.com/descent/descent/internal/design"
	"github.com/descent/descent/internal/graph"
	"github.com/descent/descent/model"
)

// A station holds the tiles and graphs that a member needs only while it runs. They take more memory than
// its parameters, so there is one for each core and the members take turns at them.
type station struct {
	x      *design.Matrix
	risk   *graph.Risk
	shares shares // of the member that is here
}

// newStations lets the members run apart, on a core each, unless one is alone or they must agree with other ranks.
func (e *Ensemble) newStations(members int) (err error) {
	rows, view := e.x.Rows(), e.x.With
	e.stations = make([]station, 1)
	if members > 1 && rows.Ranks == nil {
		if e.runs, err = e.x.Runs(members); err != nil {
			return err
		}
		e.stations, view = make([]station, min(members, e.x.Workers())), e.x.Alone
	}
	for k := range e.stations {
		s := &e.stations[k]
		if s.x, err = view(rows); err != nil {
			return err
		}
		build := model.MinibatchNetwork(e.Architecture, e.smoothed(&s.shares), e.x.DenseInputs(), e.embeddings, dropout(e.Target.Loss.Traits().Classifies))
		if s.risk, err = graph.NewRisk(s.x, build); err != nil {
			return err
		}
	}
	return nil
}

// each visits every member at some station, which changes no result.
func (e *Ensemble) each(members []*member, visit func(m *member)) {
	var taken atomic.Int64 // beyond the first of each station, which so tends to stay in one core's cache
	stations := min(len(e.stations), len(members))
	e.x.Rows().Pool.Run(stations, func(_, s int) {
		for k := s; k < len(members); k = stations - 1 + int(taken.Add(1)) {
			members[k].moveTo(&e.stations[s])
			visit(members[k])
		}
	})
}

func (m *member) moveTo(s *station) {
	m.risk.Borrow(s.risk)
	if m.x.Borrow(s.x); m.watch.validation != nil {
		m.watch.validation.Matrix().Borrow(s.x)
	}
	s.shares = m.shares
}
