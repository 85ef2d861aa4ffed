package rig

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	stopTimeout  = time.Minute
	logTailLines = 40
)

// process is a child in a process group of its own, which does not outlive this program.
type process struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
	exitErr error
}

// startProcess starts cmd, and appends to logPath what the caller has not redirected.
// cmd.SysProcAttr.Pdeathsig, which defaults to SIGKILL, is also the signal that kill sends.
func startProcess(cmd *exec.Cmd, logPath string) (*process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stderr = log
	if cmd.Stdout == nil {
		cmd.Stdout = log
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	}
	cmd.SysProcAttr.Setpgid = true

	p := &process{cmd: cmd, logPath: logPath, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Pdeathsig fires when the thread that forked ends, so hold on to it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.exitErr = cmd.Wait()
			close(p.exited)
		}
	}()
	return p, <-started
}

// runProcess runs cmd to its end.
func runProcess(cmd *exec.Cmd, logPath string) error {
	p, err := startProcess(cmd, logPath)
	if err != nil {
		return err
	}
	<-p.exited
	if p.exitErr != nil {
		return p.explain(p.exitErr)
	}
	return nil
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// stop signals the process and waits for its end.
func (p *process) stop(signal syscall.Signal) {
	if p.hasExited() {
		return
	}
	group := -p.cmd.Process.Pid
	_ = syscall.Kill(group, signal)
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		_ = syscall.Kill(group, syscall.SIGKILL)
		<-p.exited
	}
}

func (p *process) kill() { p.stop(p.cmd.SysProcAttr.Pdeathsig) }

// explain adds the end of the log to err.
func (p *process) explain(err error) error {
	return fmt.Errorf("%s: %w; its log ends with:\n%s", p.cmd.Path, err, logTail(p.logPath))
}

func logTail(path string) string {
	log, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	var lines []string
	for line := range strings.Lines(string(log)) {
		// A Java stack trace would push its own cause out of the tail.
		if !strings.HasPrefix(line, "\tat ") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-logTailLines):], "")
}
