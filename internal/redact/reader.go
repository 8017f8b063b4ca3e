package redact

import (
	"bytes"
	"io"
	"slices"
)

// firstRead keeps a Reader cheap for a small source. Its buffer grows to a window as reads fill it.
const firstRead = 512

// A Reader yields its source without the secrets, each line as soon as it is complete, or, if it
// could be the last of a private key, as soon as the lines below it tell. The result is that of
// [Redactor.String], however the source is chunked. If the source fails, what is unfinished or
// waiting is withheld, since half a key cannot be recognized.
type Reader struct {
	source io.Reader
	stream stream
	raw    []byte // read, and waiting for the end of its line or for the lines below
	ready  string // clean, and waiting to be read
	err    error
}

// Reader returns a Reader of source.
func (r *Redactor) Reader(source io.Reader) *Reader {
	return &Reader{source: source, stream: r.stream()}
}

// Count returns how many marks were made so far. It may run ahead of what was read.
func (r *Reader) Count() int { return r.stream.count }

// Read implements [io.Reader].
func (r *Reader) Read(p []byte) (int, error) {
	if len(p) > 0 && !r.fill() {
		return 0, r.err
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}

// WriteTo implements [io.WriterTo].
func (r *Reader) WriteTo(w io.Writer) (written int64, err error) {
	for r.fill() {
		n, err := io.WriteString(w, r.ready)
		r.ready = r.ready[n:]
		written += int64(n)
		if err != nil {
			return written, err
		}
	}
	if r.err == io.EOF {
		return written, nil
	}
	return written, r.err
}

// fill reads until there is clean text, and reports whether there is.
func (r *Reader) fill() bool {
	if r.raw == nil {
		r.raw = make([]byte, 0, firstRead)
	}
	for r.ready == "" && r.err == nil {
		var n int
		held := len(r.raw)
		n, r.err = r.source.Read(r.raw[held:cap(r.raw)])
		r.raw = r.raw[:held+n]
		filled := len(r.raw) == cap(r.raw)
		if final := r.err == io.EOF; final || len(r.raw) >= window || bytes.IndexByte(r.raw[held:], '\n') >= 0 {
			var used int
			r.ready, used = r.stream.clean(string(r.raw), final)
			r.raw = append(r.raw[:0], r.raw[used:]...)
		}
		if filled && cap(r.raw) < window {
			r.raw = slices.Grow(r.raw, min(4*cap(r.raw), window)-len(r.raw))
		}
	}
	return r.ready != ""
}
