package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"time"
)

// A Request is the name of a request, which also fixes the types of its arguments and data.
type Request[Arguments, Data any] string

// Send makes the request and returns its reply's data.
func (r Request[Arguments, Data]) Send(ctx context.Context, client *Client, arguments Arguments) (Data, error) {
	data, _, err := r.SendForText(ctx, client, arguments)
	return data, err
}

// SendForText is Send for a request whose reply has text too.
func (r Request[Arguments, Data]) SendForText(ctx context.Context, client *Client, arguments Arguments) (data Data, text []byte, err error) {
	err = r.Stream(ctx, client, arguments, func(replyData Data, replyText []byte) bool {
		data, text = replyData, replyText
		return false
	})
	return data, text, err
}

// Stream makes the request, and passes replies to each for as long as it asks for more.
func (r Request[Arguments, Data]) Stream(ctx context.Context, client *Client, arguments Arguments, each func(Data, []byte) (more bool)) error {
	conn, err := r.exchange(ctx, client, arguments, each)
	if err == nil {
		client.keep(conn)
	}
	return err
}

// Open makes a request that turns its connection into a pipe, and returns that.
func (r Request[Arguments, Data]) Open(ctx context.Context, client *Client, arguments Arguments) (net.Conn, error) {
	conn, err := r.exchange(ctx, client, arguments, func(Data, []byte) bool { return false })
	if err != nil {
		return nil, err
	}
	return conn.UnixConn, nil
}

func (r Request[Arguments, Data]) exchange(ctx context.Context, client *Client, arguments Arguments, each func(Data, []byte) bool) (conn Conn, err error) {
	encoded, err := encodeArguments(arguments)
	if err != nil {
		return Conn{}, err
	}
	receive := func(message []byte) (bool, error) {
		reply, err := DecodeReply(message)
		if err != nil {
			return false, err
		}
		if reply.Error != nil {
			return false, reply.Error
		}
		var data Data
		if len(reply.Data) > 0 {
			if err := json.Unmarshal(reply.Data, &data); err != nil {
				return false, err
			}
		}
		return each(data, reply.Text), nil
	}
	err = r.marked(ctx, encoded, func(mark string) (err error) {
		conn, err = client.exchange(ctx, Envelope{Name: string(r), Mark: mark}, encoded, receive)
		return err
	})
	return conn, err
}

// ErrDown is in the error of a request that could not reach its process, or lost it midway.
var ErrDown = errors.New("no answer")

// A Client sends requests to one socket. It is safe for concurrent use.
type Client struct {
	// MaxReply may be lowered before the first request.
	MaxReply int

	socket string
	idle   chan Conn
}

// NewClient returns a client that connects when first used.
func NewClient(socket string) *Client {
	return &Client{MaxReply, socket, make(chan Conn, 4)}
}

// Forward sends a module's request under its skill's name, and returns the reply undecoded.
func (c *Client) Forward(ctx context.Context, envelope Envelope, arguments []byte) (reply []byte, err error) {
	conn, err := c.exchange(ctx, envelope, arguments, func(message []byte) (bool, error) {
		reply = message
		return false, nil
	})
	if err == nil {
		c.keep(conn)
	}
	return reply, err
}

// Close drops the connections that are not in use.
func (c *Client) Close() {
	for {
		select {
		case conn := <-c.idle:
			conn.Close()
		default:
			return
		}
	}
}

type causeKey struct{}

// WithCause returns a context whose requests name a message of the chat as their cause.
func WithCause(ctx context.Context, number int64) context.Context {
	return context.WithValue(ctx, causeKey{}, number)
}

// CauseOf returns what [WithCause] was given, or zero.
func CauseOf(ctx context.Context) int64 {
	number, _ := ctx.Value(causeKey{}).(int64)
	return number
}

// exchange returns the connection that it used, still open, unless it fails.
func (c *Client) exchange(ctx context.Context, envelope Envelope, arguments []byte, each func([]byte) (more bool, err error)) (Conn, error) {
	if ctx.Err() != nil {
		return Conn{}, context.Cause(ctx)
	}
	if deadline, ok := ctx.Deadline(); ok {
		envelope.Within = max(time.Until(deadline), 1)
	}
	envelope.Cause = CauseOf(ctx)
	envelope.User, _ = ctx.Value(userKey{}).(string)
	conn, err := c.send(envelope, arguments)
	if err != nil {
		return conn, err
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	for more := true; more && err == nil; {
		var message []byte
		if message, err = conn.Receive(c.MaxReply); err != nil {
			err = fmt.Errorf("%w: %w", ErrDown, err)
		} else {
			more, err = each(message)
		}
	}
	if !stop() {
		err = context.Cause(ctx)
	}
	if err != nil {
		conn.Close()
	}
	return conn, err
}

func (c *Client) send(envelope Envelope, arguments []byte) (Conn, error) {
	select {
	case conn := <-c.idle:
		// A kept connection fails here, with nothing sent, if its peer has restarted since.
		if conn.SendRequest(envelope, arguments) == nil {
			return conn, nil
		}
		conn.Close()
	default:
	}
	conn, err := Connect(c.socket)
	if err != nil {
		return conn, fmt.Errorf("%w: %w", ErrDown, err)
	}
	// Any other failure means that the peer hung up, and it may have said why first.
	if err := conn.SendRequest(envelope, arguments); errors.Is(err, Limit) {
		conn.Close()
		return conn, err
	}
	return conn, nil
}

func (c *Client) keep(conn Conn) {
	select {
	case c.idle <- conn:
	default:
		conn.Close()
	}
}
