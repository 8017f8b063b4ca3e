package files

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"aromba/internal/wire"
	"aromba/warden/excerpt"
)

// sniffed is how much of a file decides whether it is text.
const sniffed = 4096

// Read returns what the sieve picks from a text file.
func (v View) Read(ctx context.Context, name string, sieve *excerpt.Sieve) (excerpt.Lines, error) {
	h, err := v.open(name, content)
	if err != nil {
		return excerpt.Lines{}, err
	}
	defer h.close()
	text, err := h.text()
	if err != nil {
		return excerpt.Lines{}, err
	}
	defer text.file.Close()
	var lines excerpt.Lines
	// The kernel's files claim to be empty.
	if text.gzipped || h.stat.Size == 0 {
		lines, err = sieve.Stream(ctx, text)
	} else {
		lines, err = sieve.File(ctx, io.NewSectionReader(text, text.start, h.stat.Size), h.stat.Size-text.start)
	}
	if err != nil {
		err = failure(name, err)
	}
	return lines, err
}

// A text reads a file from its start, unpacked.
type text struct {
	source  io.Reader
	file    *os.File
	start   int64 // past any hole
	gzipped bool
	// returns is set if its lines end in a carriage return alone, which is then read as a newline.
	returns bool
}

func (t *text) Read(into []byte) (int, error) {
	length, err := t.source.Read(into)
	t.endLines(into[:length])
	return length, err
}

// ReadAt is for a text that is not packed.
func (t *text) ReadAt(into []byte, offset int64) (int, error) {
	length, err := t.file.ReadAt(into, offset)
	t.endLines(into[:length])
	return length, err
}

func (t *text) endLines(read []byte) {
	for i := 0; t.returns && i < len(read); i++ {
		if read[i] == '\r' {
			read[i] = '\n'
		}
	}
}

// endsLinesWithReturns is false of a progress bar, which begins with one, and of a first line that is
// cut between its return and its newline.
func endsLinesWithReturns(sample []byte) bool {
	return bytes.IndexByte(sample, '\n') < 0 && bytes.IndexByte(bytes.TrimRight(sample, "\r"), '\r') > 0
}

// text refuses what is not text, since redaction would not recognize a secret in it.
func (h *handle) text() (_ *text, err error) {
	if h.folder() {
		return nil, wire.Errorf(wire.Invalid, "%s is a folder; list it, or name a file in it", h.path)
	}
	file, err := h.reopen()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			file.Close()
		}
	}()
	t := &text{source: file, file: file}
	// A log that was emptied under its writer begins with a hole, which may be gigabytes long.
	if h.stat.Size > sniffed {
		if start, err := file.Seek(0, unix.SEEK_DATA); err == nil {
			t.start = start
		}
	}
	sample, err := t.peek()
	if t.gzipped = bytes.HasPrefix(sample, []byte("\x1f\x8b")); t.gzipped {
		if t.source, err = gzip.NewReader(t.source); err == nil {
			sample, err = t.peek()
		}
	} else if len(bytes.TrimLeft(sample, "\x00")) == 0 && h.stat.Size > sniffed {
		// Not every filesystem tells where a hole ends, so judge such a file by its end.
		sample = make([]byte, sniffed)
		_, err = file.ReadAt(sample, h.stat.Size-sniffed)
	}
	if err != nil {
		return nil, failure(h.path, err)
	}
	if excerpt.Binary(sample) || len(sample) > 0 && len(bytes.Trim(sample, "\x00")) == 0 {
		return nil, wire.Errorf(wire.Invalid, "%s is not UTF-8 text, plain or gzipped; only such files are read", h.path)
	}
	t.returns = endsLinesWithReturns(sample)
	return t, nil
}

func isDamagedGzip(err error) bool {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	return corrupt || errors.Is(err, gzip.ErrChecksum) || errors.Is(err, gzip.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF)
}

// peek returns the next bytes and leaves them to be read.
func (t *text) peek() ([]byte, error) {
	sample, err := io.ReadAll(io.LimitReader(t.source, sniffed))
	t.source = io.MultiReader(bytes.NewReader(sample), t.source)
	return sample, err
}

// Whole returns a file of up to most bytes without redaction, for the Warden itself to parse.
func (v View) Whole(name string, most int64) ([]byte, error) {
	h, err := v.open(name, content)
	if err != nil {
		return nil, err
	}
	defer h.close()
	file, err := h.reopen()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	whole, err := io.ReadAll(io.LimitReader(file, most+1))
	if int64(len(whole)) > most {
		return nil, wire.Errorf(wire.Limit, "%s is over the limit of %d bytes; split it", name, most)
	}
	return whole, err
}
