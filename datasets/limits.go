package datasets

import "github.com/descent/descent/internal/format"

// Limits on what a file may hold. They bound the memory that a wrong file can take.
const (
	maxColumns     = 1 << 21
	maxRowBytes    = format.MaxRowBytes // and so the longest field
	maxSparseIndex = 1<<31 - 1

	// A text column past either of these is not stored, which keeps identifiers and free
	// text cheap. One that was asked for by name may be namedLevelsFactor times as large.
	maxLevels         = 100_000
	maxLevelBytes     = 8 << 20
	namedLevelsFactor = 50
)
