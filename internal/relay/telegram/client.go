// Package telegram holds all that is particular to Telegram's wire: a client of the Bot API, and
// text in the form that it takes.
//
// A Client makes one attempt at each call, and its Error says what the caller can do next. Text is
// made by Markdown or Plain and cut to size by Split. It travels with entities, never with a parse
// mode, so no character in it means anything to Telegram.
package telegram

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
)

// DefaultURL is Telegram's own Bot API.
const DefaultURL = "https://api.telegram.org"

const (
	maxReply = 4 << 20
	patience = time.Minute // for one call, beyond the wait of a long poll
)

// A Client speaks for one bot. It is safe for concurrent use.
type Client struct {
	base, token string
	http        http.Client
	// ahead is how far this machine's clock was ahead of Telegram's at the last reply.
	ahead atomic.Int64
}

// NewClient returns a client of the Bot API at base, or at DefaultURL if that is empty. The HTTP
// client may be nil.
func NewClient(base, token string, through *http.Client) (*Client, error) {
	if shaped, _ := regexp.MatchString(`^[0-9]{1,20}:[\w-]+$`, token); !shaped || len(token) > 200 {
		return nil, errors.New("that is not a bot token: copy the whole line from @BotFather, digits and colon included")
	}
	base = strings.TrimRight(cmp.Or(base, DefaultURL), "/")
	address, err := url.Parse(base)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" || address.Host == "" || strings.ContainsAny(base, "?#") {
		return nil, errors.New("that is not the address of a Bot API: give one like " + DefaultURL)
	}
	client := &Client{base: base, token: token, http: *cmp.Or(through, http.DefaultClient)}
	// A redirect would hand the token to another host, as the referrer.
	client.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return client, nil
}

// Format keeps the token out of whatever prints a Client.
func (c *Client) Format(state fmt.State, _ rune) { io.WriteString(state, "Bot API client") }

type fields map[string]any

// call makes a request, and decodes its result unless that is nil.
func (c *Client) call(ctx context.Context, method string, request fields, result any) error {
	reply, err := c.post(ctx, method, request, patience)
	if err != nil || result == nil {
		return err
	}
	if err := json.Unmarshal(reply, &struct{ Result any }{result}); err != nil {
		return c.failed(method, Unknown, "its reply cannot be read: "+err.Error())
	}
	return nil
}

// post returns the first maxReply bytes of a reply that says "ok".
func (c *Client) post(ctx context.Context, method string, request fields, timeout time.Duration) ([]byte, error) {
	kind, body, err := request.encode()
	if err != nil {
		return nil, c.failed(method, BadRequest, err.Error())
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := ctx.Err(); err != nil {
		return nil, c.interrupted(ctx, method, NotSent, err)
	}
	// net/http asks for a second connection only if the first delivered nothing.
	var connecting atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connecting.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connecting.Store(false) },
	})
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base+"/bot"+c.token+"/"+method, bytes.NewReader(body))
	if err != nil {
		return nil, c.interrupted(ctx, method, NotSent, err)
	}
	post.Header.Set("Content-Type", kind)
	response, err := c.http.Do(post)
	if err != nil && connecting.Load() {
		return nil, c.interrupted(ctx, method, NotSent, err)
	} else if err != nil {
		return nil, c.interrupted(ctx, method, Unknown, err)
	}
	defer response.Body.Close()
	if theirs, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		c.ahead.Store(int64(time.Since(theirs).Round(time.Minute)))
	}
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return nil, c.interrupted(ctx, method, Unknown, err)
	}
	if response.StatusCode == http.StatusOK && len(reply) == maxReply && method == "getUpdates" {
		return reply, nil // its first updates are whole, and the rest will come again
	}
	return reply, c.judge(method, response.StatusCode, reply)
}

// encode gives JSON, or a form if one of the fields is a File.
func (f fields) encode() (kind string, body []byte, err error) {
	if f["photo"] == nil && f["document"] == nil {
		body, err = json.Marshal(f)
		return "application/json", body, err
	}
	var buffer bytes.Buffer // writes to it cannot fail
	form := multipart.NewWriter(&buffer)
	for name, value := range f {
		switch value := value.(type) {
		case File:
			part, _ := form.CreateFormFile(name, value.name())
			part.Write(value.Content)
		case string:
			form.WriteField(name, value)
		default:
			encoded, err := json.Marshal(value)
			if err != nil {
				return "", nil, err
			}
			form.WriteField(name, string(encoded))
		}
	}
	form.Close()
	return form.FormDataContentType(), buffer.Bytes(), nil
}
