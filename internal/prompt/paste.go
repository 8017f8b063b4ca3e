package prompt

import (
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const (
	// A paste is over once nothing has come for this many milliseconds.
	lull = 100
	most = 8 << 10
)

// RestOfPaste returns the start of what was pasted beyond the line that a prompt has read, and drops all
// else. The shell would otherwise run each line, and keep it in its history. It returns nothing if the
// descriptor is no terminal.
func RestOfPaste(terminal int) string {
	// A last line that has no ending can be read only in raw mode.
	cooked, err := term.MakeRaw(terminal)
	if err != nil {
		return ""
	}
	defer term.Restore(terminal, cooked)
	var rest []byte
	for chunk := make([]byte, 1024); ; {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(terminal), Events: unix.POLLIN}}, lull)
		if err == unix.EINTR {
			continue
		} else if ready <= 0 {
			return string(rest)
		}
		length, _ := unix.Read(terminal, chunk)
		if length <= 0 {
			return string(rest)
		}
		rest = append(rest, chunk[:min(length, most-len(rest))]...)
	}
}
