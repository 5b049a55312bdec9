package evidence

// A Padding records which whole numbers of a column have leading zeros. Its fields are
// exported to travel between ranks.
type Padding struct {
	// Digits is the length of each such number. It is nil if they are too many to list, and
	// then all are taken to be as long as the Widest.
	Digits map[float64]int
	Widest int
}

// Add returns a padding, which may have been nil, with one more number.
func (p *Padding) Add(value float64, digits int) *Padding {
	const mostListed = 4096
	if p == nil {
		p = &Padding{Digits: map[float64]int{}}
	}
	p.Widest = max(p.Widest, digits)
	if p.Digits != nil && p.Digits[value] < digits {
		p.Digits[value] = digits
		if len(p.Digits) > mostListed {
			p.Digits = nil
		}
	}
	return p
}

// merge returns the union of two paddings, either of which may be nil.
func (p *Padding) merge(other *Padding) *Padding {
	if other == nil {
		return p
	}
	if other.Digits == nil {
		p = p.Add(0, other.Widest)
		p.Digits = nil
	}
	for value, digits := range other.Digits {
		p = p.Add(value, digits)
	}
	return p
}
