package redact

import (
	"bytes"
	"io"
	"strings"
	"unsafe"
)

// partSize is about how much text one core cleans at a time. Tests make it small.
var partSize = 128 << 10

// maxParts is how many are worked on at once. With fewer, even two cores are often idle.
const maxParts = 8

// Ahead returns what [Redactor.Reader] would, but reads far ahead and cleans on several cores. It is
// for a large file that will be read to its end.
//
// A line can change how those below it are cleaned, which is rare. So each part is cleaned on the
// guess that nothing is handed down to it, and again, in its turn, if something was.
func (r *Redactor) Ahead(source io.Reader) io.Reader {
	return &ahead{source: source, stream: r.stream()}
}

type ahead struct {
	source io.Reader
	err    error
	// rest is the start of a line that no part has yet.
	rest  []byte
	parts []*part
	// The stream has had all that came before the parts, but for what is held back.
	stream stream
	held   string
	// ready is what is left of the last part that was taken.
	taken *part
	ready []string
}

// A part's buffer is used again, which spares the collector a copy of the log. Its text and what is cleaned
// from that lie in the buffer, so whatever outlives the part must be a copy.
type part struct {
	buffer []byte
	text   string
	last   bool
	guess  memory

	done    chan struct{}
	cleaned bool
	clean   []string
	used    int
	after   stream
}

func (a *ahead) Read(into []byte) (int, error) {
	for len(a.ready) == 0 || a.ready[0] == "" {
		if len(a.ready) > 0 {
			a.ready = a.ready[1:]
			continue
		}
		for a.err == nil && len(a.parts) < maxParts {
			a.begin()
		}
		if len(a.parts) == 0 {
			return 0, a.err
		}
		a.taken, a.parts = a.parts[0], a.parts[1:]
		a.take(a.taken)
	}
	length := copy(into, a.ready[0])
	a.ready[0] = a.ready[0][length:]
	return length, nil
}

// begin reads a part and sets it to work.
func (a *ahead) begin() {
	p := &part{done: make(chan struct{})}
	if len(a.parts) == 0 {
		p.guess = a.stream.memory
	}
	if a.taken != nil {
		p.buffer, p.clean, a.taken = a.taken.buffer, a.taken.clean[:0], nil
	} else {
		p.buffer = make([]byte, partSize)
	}
	filled := copy(p.buffer, a.rest)
	for length := 0; filled < partSize && a.err == nil; filled += length {
		length, a.err = a.source.Read(p.buffer[filled:])
	}
	end := bytes.LastIndexByte(p.buffer[:filled], '\n') + 1
	if end == 0 || a.err != nil {
		end = filled
	}
	p.text, p.last = unsafe.String(&p.buffer[0], end), a.err == io.EOF
	p.after = stream{redactor: a.stream.redactor, memory: p.guess}
	a.rest = append(a.rest[:0], p.buffer[end:filled]...)
	a.parts = append(a.parts, p)
	go func() {
		defer close(p.done)
		// A fault comes again when the part is cleaned in its turn, where the caller can recover from it.
		defer func() { recover() }()
		p.clean, p.used = p.after.appendClean(p.clean, p.text, p.last)
		p.cleaned = true
	}()
}

func (a *ahead) take(p *part) {
	<-p.done
	if p.cleaned && a.held == "" && a.stream.carry == "" && a.stream.memory == p.guess {
		a.stream = p.after
	} else {
		p.text = a.held + p.text
		p.clean, p.used = a.stream.appendClean(p.clean[:0], p.text, p.last)
	}
	a.ready, a.held = p.clean, strings.Clone(p.text[p.used:])
	a.stream.carry, a.stream.block.closer = strings.Clone(a.stream.carry), strings.Clone(a.stream.block.closer)
}
