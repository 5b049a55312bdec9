package parallel

import "syscall"

// yieldCore lets another thread have this core. On a busy machine that may be the very one that the
// caller waits for.
func yieldCore() { _, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) }
