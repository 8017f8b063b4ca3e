package model

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
)

const (
	// A stream spends some 300 bytes on each token.
	maxStream    = 32 << 20
	maxEvent     = 4 << 20
	maxComplaint = 64 << 10
)

// errEnd stops the reading of a reply that is whole.
var errEnd = errors.New("end of the reply")

// read gives take each JSON value of a reply: a stream of server-sent events, lines of JSON, or one
// document. It goes by the first character, since servers mislabel all three.
func (d *draft) read(body io.Reader, take func(event []byte) error) error {
	reader := bufio.NewReader(http.MaxBytesReader(nil, io.NopCloser(body), maxStream))
	first, _, err := reader.ReadRune()
	for err == nil && (first <= ' ' || first == '\ufeff') {
		first, _, err = reader.ReadRune()
	}
	if err == nil {
		reader.UnreadRune()
		if first == '{' || first == '[' {
			err = readValues(reader, take)
		} else {
			err = d.readEvents(reader, take)
		}
	}
	_, isOver := errors.AsType[*http.MaxBytesError](err)
	switch {
	case isOver || err == bufio.ErrTooLong:
		return errOversized
	case err != nil && err != errEnd && err != io.EOF:
		return err
	case !d.begun && !d.ended && first > ' ' && first != ':':
		return &failure{kind: foreign}
	case !d.ended:
		return io.ErrUnexpectedEOF
	}
	return nil
}

func readValues(reader io.Reader, take func([]byte) error) error {
	limited := &io.LimitedReader{R: reader}
	for decoder := json.NewDecoder(limited); ; {
		limited.N = maxEvent
		var value json.RawMessage
		if err := decoder.Decode(&value); limited.N == 0 {
			return errOversized
		} else if err != nil {
			return err
		}
		if value[0] == '[' {
			// Only Google's errors come in a list.
			return complaint(http.StatusOK, value)
		}
		if err := take(value); err != nil {
			return err
		}
	}
}

func (d *draft) readEvents(reader io.Reader, take func([]byte) error) error {
	lines := bufio.NewScanner(reader)
	lines.Buffer(nil, maxEvent)
	var event []byte
	for lines.Scan() {
		data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		data = bytes.TrimSpace(data)
		whole := len(lines.Bytes()) == 0
		if isData {
			if string(data) == "[DONE]" {
				d.ended = true
				return errEnd
			}
			// Some servers leave out the empty line that ends an event.
			whole = len(event) == 0 && json.Valid(data)
			if event = append(event, data...); len(event) > maxEvent {
				return errOversized
			}
		}
		if whole && len(event) > 0 {
			if err := take(event); err != nil {
				return err
			}
			event = event[:0]
		}
	}
	return lines.Err()
}
