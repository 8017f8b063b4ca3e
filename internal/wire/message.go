// Package wire is how Aromba's processes talk: the requests, their framing on a Unix socket,
// a client, and a listener that checks who is calling.
//
// A message is its length in four bytes, a line of JSON, and a body. A request's line is its
// [Envelope] and its body is its arguments. A reply has the form that a skill's module reads,
// so the Worker passes both on untouched.
package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"aromba/internal/redact"
)

// Version is Aromba's. A publisher's build sets it through the linker.
var Version = "0.1.0"

const (
	// MaxRequest leaves room for an envelope around the most that a module may send.
	MaxRequest = 128 << 10
	// MaxRootRequest leaves room for the largest package, which only root can send.
	MaxRootRequest = 64 << 20
	// MaxReply leaves room for the largest module.
	MaxReply = 64 << 20
	// stall is how long a peer may take over a message that has begun.
	stall = 10 * time.Second
)

// An Envelope says what a request is and whose.
type Envelope struct {
	Name string `json:"name"`
	// Skill is stamped by the Worker on each request that comes from a module.
	Skill string `json:"skill,omitempty"`
	// Hide stands for the model's key, which the Warden never holds but must keep from filters and cuts.
	Hide *redact.Fingerprint `json:"hide,omitempty"`
	// Within is how long the caller will wait, if it has a limit.
	Within time.Duration `json:"within,omitempty"`
	// Routine is the Worker's word that a watcher asks this by the clock. It counts only for a skill's read.
	Routine bool `json:"routine,omitempty"`
	// Cause is the number of the chat's message that the request is made for, if any.
	Cause int64 `json:"cause,omitempty"`
	// Command is the same for all requests of one tool's call.
	Command uint64 `json:"command,omitempty"`
	// Mark is the Worker's name for the card that it asks for, if it would hear the card's [Fate].
	Mark string `json:"mark,omitempty"`
	// User is the dashboard's word for who is logged in.
	User string `json:"user,omitempty"`
}

// A Conn carries messages. It reads no further than a message's end, so that a request
// can turn it into a plain pipe.
type Conn struct{ *net.UnixConn }

// Send writes one message, made of the given parts.
func (c Conn) Send(parts ...[]byte) error {
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	buffers := append(net.Buffers{binary.BigEndian.AppendUint32(nil, uint32(length))}, parts...)
	c.SetWriteDeadline(time.Now().Add(stall))
	defer c.SetWriteDeadline(time.Time{})
	_, err := buffers.WriteTo(c.UnixConn)
	return err
}

// Receive waits for one message. It refuses one of over most bytes before allocating for it.
func (c Conn) Receive(most int) ([]byte, error) {
	var prefix [4]byte
	if _, err := io.ReadFull(c, prefix[:]); err != nil {
		return nil, err
	}
	length := binary.BigEndian.Uint32(prefix[:])
	if length > uint32(most) {
		return nil, Errorf(Limit, "a message of %d bytes is over the limit of %d; send less at once", length, most)
	}
	c.SetReadDeadline(time.Now().Add(stall))
	defer c.SetReadDeadline(time.Time{})
	message := make([]byte, length)
	_, err := io.ReadFull(c, message)
	return message, err
}

// SendRequest writes a request.
func (c Conn) SendRequest(envelope Envelope, arguments []byte) error {
	line, err := json.Marshal(envelope)
	if err != nil {
		return err
	}
	if len(line)+len(arguments) >= MaxRootRequest {
		return Errorf(Limit, "the request is over the limit of %d MiB; send less at once", MaxRootRequest>>20)
	}
	return c.Send(append(line, '\n'), arguments)
}

// ReceiveRequest waits for a request of at most so many bytes. If the peer is at fault, the error is an [*Error].
func (c Conn) ReceiveRequest(most int) (envelope Envelope, arguments []byte, err error) {
	message, err := c.Receive(most)
	if err != nil {
		return envelope, nil, err
	}
	line, arguments, _ := bytes.Cut(message, []byte{'\n'})
	return envelope, arguments, Decode(line, &envelope)
}

// SendReply writes a reply.
func (c Conn) SendReply(reply Reply) error {
	line, err := Reply{Error: reply.Error, Data: reply.Data}.Encode()
	if err != nil {
		return err
	}
	return c.Send(line, reply.Text)
}

// Decode reads JSON strictly, so that a misspelt limit or filter is never ignored.
func Decode(encoded []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return Errorf(Invalid, "the request is malformed: %v", err)
	}
	if len(bytes.TrimSpace(encoded[decoder.InputOffset():])) > 0 {
		return Errorf(Invalid, "the request is malformed: more follows its JSON")
	}
	return nil
}

// Errorf returns an [*Error] of the given kind.
func Errorf(kind ErrorKind, format string, values ...any) error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, values...)}
}

// AsError returns err in the form that travels, keeping the kind of any [*Error] inside it.
func AsError(err error) *Error {
	if err == nil {
		return nil
	}
	kind := Failed
	if cause, ok := errors.AsType[*Error](err); ok {
		kind = cause.Kind
	}
	return &Error{Kind: kind, Message: err.Error()}
}
