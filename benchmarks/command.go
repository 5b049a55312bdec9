package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// command times a whole process. Its value is the peak resident memory in bytes, or 0
// where there is no /proc to say.
func command(program string, args ...string) contender {
	return timed(func() (peak float64, err error) {
		var out bytes.Buffer
		process := exec.Command(program, args...)
		process.Stderr = &out
		if err := process.Start(); err != nil {
			return 0, err
		}
		done := make(chan error)
		go func() { done <- process.Wait() }()
		// A child's rusage would start from this process's own peak.
		for ticks := time.Tick(10 * time.Millisecond); ; {
			select {
			case <-ticks:
				peak = max(peak, highWaterMark(process.Process.Pid))
			case err := <-done:
				if err != nil {
					err = fmt.Errorf("%w: %s", err, &out)
				}
				return peak, err
			}
		}
	})
}

func highWaterMark(pid int) (size float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, line, _ := bytes.Cut(status, []byte("VmHWM:"))
	fmt.Sscan(string(line), &size)
	return size * 1024
}
