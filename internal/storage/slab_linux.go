package storage

import "golang.org/x/sys/unix"

// adviseHugePages asks for huge pages, which spare most page faults and TLB misses.
func adviseHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // only advice: small pages work too
}
