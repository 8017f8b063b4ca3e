package redact

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
)

func TestReaderKeepsTheContractOfAReader(t *testing.T) {
	text, want, _ := split(strings.Join(anywhere, "\n"))
	if err := iotest.TestReader(New().Reader(iotest.DataErrReader(strings.NewReader(text))), []byte(want)); err != nil {
		t.Error(err)
	}
}

func TestALineComesOutBeforeTheNextGoesIn(t *testing.T) {
	// A Reader that waited for more would leave every goroutine blocked, which fails the test.
	synctest.Test(t, func(t *testing.T) {
		source, log := io.Pipe()
		go io.WriteString(log, "token=abc\npassword=hun")
		buffer := make([]byte, 100)
		n, err := New().Reader(source).Read(buffer)
		if got := string(buffer[:n]); got != "token="+Mark+"\n" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestAFailingSourceGivesNoHalfKey(t *testing.T) {
	failure := errors.New("the disk is gone")
	var out strings.Builder
	n, err := New().Reader(io.MultiReader(strings.NewReader("one\nsk-abc"), iotest.ErrReader(failure))).WriteTo(&out)
	if out.String() != "one\n" || n != 4 || err != failure {
		t.Errorf("got %q, %d, %v", out.String(), n, err)
	}
}

func TestAFailingWriterIsReported(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	if _, err := New().Reader(strings.NewReader("one\n")).WriteTo(writer); err != io.ErrClosedPipe {
		t.Errorf("got %v", err)
	}
}

// watched calls check before each read.
type watched struct {
	io.Reader
	check func()
}

func (w watched) Read(p []byte) (int, error) {
	w.check()
	return w.Reader.Read(p)
}

func TestAnEndlessLineTakesBoundedMemory(t *testing.T) {
	for _, unit := range []string{"lorem ", "password=", "token=a ", `token="\\`, "sk-" + random} {
		var r *Reader
		r = New().Reader(watched{strings.NewReader(strings.Repeat(unit, 40*window/len(unit))), func() {
			if held := cap(r.raw) + len(r.stream.carry); held > 2*window {
				t.Fatalf("%d bytes are held of a line of %q", held, unit)
			}
		}})
		if _, err := r.WriteTo(io.Discard); err != nil {
			t.Fatal(err)
		}
	}
}
