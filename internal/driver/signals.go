package driver

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// signalDelay is the most time that whet may need to notice a signal on a busy machine.
const signalDelay = time.Second

// signalStatus is the exit status by which shells report death by a signal.
func signalStatus(number syscall.Signal) int { return 128 + int(number) }

func (s *Session) watchSignals() {
	s.signals = make(chan os.Signal, 1)
	for _, number := range []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGPIPE} {
		// What nohup or a shell ignores must stay ignored, in the children too.
		if !signal.Ignored(number) {
			signal.Notify(s.signals, number)
		}
	}
	go func() {
		for received := range s.signals {
			// With SIGPIPE caught, a write fails and the session ends in order.
			if received != unix.SIGPIPE {
				s.interrupt(received.(syscall.Signal))
			}
		}
	}()
}

func (s *Session) stopWatchingSignals() {
	signal.Stop(s.signals)
	close(s.signals)
}

// interrupt hands a signal to the user's program if that is running, and
// otherwise cleans up and ends the process.
func (s *Session) interrupt(number syscall.Signal) {
	s.mutex.Lock()
	if s.program != nil {
		s.wasInterrupted = true
		if !sentByTerminal(number) {
			_ = s.program.Signal(number) // it may have just ended
		}
		s.mutex.Unlock()
		return
	}
	// A signal for the whole process group may end the program before whet has seen it. The run's results must not be lost to it.
	if time.Since(s.programEnded) < signalDelay {
		s.wasInterrupted, s.programEnded = true, time.Time{}
		s.mutex.Unlock()
		return
	}
	for tool := range s.tools {
		_ = unix.Kill(-tool.Pid, unix.SIGTERM) // it may have just ended
	}
	s.removeTemporaries()
	// A shell stops its loop only if the command died of the signal. Go would answer SIGQUIT with a stack dump.
	if number != unix.SIGQUIT {
		signal.Reset(number)
		_ = unix.Kill(os.Getpid(), number)
		time.Sleep(time.Second)
	}
	os.Exit(signalStatus(number))
}

func (s *Session) isInterrupted() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.wasInterrupted
}

// sentByTerminal reports whether a signal can have come from the keyboard, in
// which case the program, being in whet's process group, has it already.
func sentByTerminal(number syscall.Signal) bool {
	if number != unix.SIGINT && number != unix.SIGQUIT {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()
	return isOwnTerminal(terminal)
}

// isOwnTerminal reports whether a file is the terminal, while whet is in the foreground.
func isOwnTerminal(file *os.File) bool {
	foreground, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == unix.Getpgrp()
}

// isOthersTerminal reports whether a file is the terminal, while whet is in the background.
func isOthersTerminal(file *os.File) bool {
	foreground, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground != unix.Getpgrp()
}
