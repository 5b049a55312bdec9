// Package process builds the command, and runs programs while watching their memory.
package process

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// BuildTrain builds the command into a folder, and returns its path.
func BuildTrain(dir string) (string, error) {
	path := filepath.Join(dir, "train.exe")
	if out, err := exec.Command("go", "build", "-o", path, "github.com/descent/descent/cmd/train").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the command: %w: %s", err, out)
	}
	return path, nil
}

// Run returns the peak resident memory in bytes, or 0 if there is no /proc to say or the
// process ended before the first look. An error holds what it wrote to stderr.
func Run(process *exec.Cmd) (peak float64, err error) {
	var complaint bytes.Buffer
	process.Stderr = &complaint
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
				err = fmt.Errorf("%w: %s", err, &complaint)
			}
			return peak, err
		}
	}
}

func highWaterMark(pid int) (size float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, line, _ := bytes.Cut(status, []byte("VmHWM:"))
	fmt.Sscan(string(line), &size)
	return size * 1024
}
