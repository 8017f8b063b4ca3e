package cli

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"aromba/internal/wire"
	"aromba/manifests"
)

// An input is standard input, given out a line at a time so that what has been sent ahead can be looked at.
type input struct{ ahead []byte }

// standardInput is shared, so that one prompt does not take the lines that are meant for the next.
var standardInput input

func (in *input) Read(into []byte) (int, error) {
	if len(in.ahead) == 0 {
		if err := in.fill(); err != nil {
			return 0, err
		}
	}
	length := copy(into, firstLine(in.ahead))
	in.ahead = in.ahead[length:]
	return length, nil
}

func (in *input) fill() error {
	var buffer [4096]byte
	length, err := os.Stdin.Read(buffer[:])
	in.ahead = append(in.ahead, buffer[:length]...)
	return err
}

func firstLine(text []byte) []byte {
	for line := range bytes.Lines(text) {
		return line
	}
	return nil
}

// takeStop takes /stop out of what has come, without waiting. In a script it counts only as the next line.
func (in *input) takeStop(isTyped bool) bool {
	if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(unix.Stdin), Events: unix.POLLIN}}, 0); ready > 0 && len(in.ahead) < maxLine {
		in.fill()
	}
	at := 0
	for line := range bytes.Lines(in.ahead) {
		if wire.CommandIn(string(line)) == "stop" && bytes.HasSuffix(line, []byte("\n")) {
			// The lines before it are stopped too.
			in.ahead = slices.Delete(in.ahead, 0, at+len(line))
			return true
		} else if !isTyped {
			break
		}
		at += len(line)
	}
	return false
}

// awaitStop reports whether /stop comes before the answer does.
func (s *screen) awaitStop(answered <-chan struct{}) bool {
	// A script has sent its lines ahead, so a quick answer still comes before its /stop.
	wait := time.Second
	if s.interactive() {
		wait = 0
	}
	for ; ; wait = 100 * time.Millisecond {
		select {
		case <-answered:
			return false
		case <-time.After(wait):
			if s.input.takeStop(s.interactive()) {
				return true
			}
		}
	}
}

// maxLine is more than any reader of a line accepts, so a line that was cut to it is still refused.
const maxLine = 100 << 10

// readLine returns the next line without its ending, or a mark of byte order.
func readLine(reader *bufio.Reader) (string, error) {
	var line []byte
	for {
		part, more, err := reader.ReadLine()
		if err != nil && len(line) == 0 {
			return "", err
		}
		line = append(line, part[:min(len(part), maxLine-len(line))]...)
		if !more {
			return string(manifests.Tidy(line)), nil
		}
	}
}

// readPast reads a file to one byte past a limit, so that one which is too large can be told and refused.
func readPast(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit+1))
}
