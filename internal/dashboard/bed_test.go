package dashboard

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

// A bed is the pages, with no door before them and a scripted Warden behind, which can say what no real one does.
type bed struct {
	*testing.T
	http.ServeMux
	home  layout.Home
	pages []string
	// answers has each request's reply: its data, an error, or a function that gives one for its arguments.
	answers sync.Map
}

func newBed(t *testing.T) *bed {
	b := &bed{T: t, home: layout.Home(t.TempDir())}
	testbed.Must(t, os.MkdirAll(b.home.AppManifests(), 0o700), os.MkdirAll(b.home.Sockets(), 0o700))
	listener, err := wire.Listen(b.home.WardenForDashboard(), os.Getegid())
	testbed.Must(t, err)
	go wire.Door{Listener: listener, UID: os.Geteuid(), Serve: b.serve}.Open(t.Context())
	for _, route := range Routes(b.home, wire.NewClient(b.home.WardenForDashboard())) {
		b.Handle(route.Pattern, route.Handler)
		if path, isPage := strings.CutPrefix(route.Pattern, "GET "); isPage {
			b.pages = append(b.pages, strings.NewReplacer("{$}", "", "{name}", "shop", "{run}", "1").Replace(path))
		}
	}
	return b
}

func (b *bed) serve(conn wire.Conn) {
	for {
		envelope, arguments, err := conn.ReceiveRequest(wire.MaxRequest)
		if err != nil {
			return
		}
		var reply wire.Reply
		answer, _ := b.answers.Load(envelope.Name)
		if answerTo, waits := answer.(func(arguments string) any); waits {
			answer = answerTo(string(arguments))
		}
		switch answer := answer.(type) {
		case error:
			reply.Error = wire.AsError(answer)
		case []byte:
			reply.Text = answer
		default:
			reply.Data, _ = json.Marshal(answer)
		}
		conn.SendReply(reply)
	}
}

func script[Arguments, Data any](b *bed, request wire.Request[Arguments, Data], answer any) {
	b.answers.Store(string(request), answer)
}

// visit follows a redirect. With a form, given as names and values in turn, it posts.
func (b *bed) visit(status int, path string, form ...string) string {
	b.Helper()
	answer := b.send(httptest.NewRequest(map[bool]string{false: "GET", true: "POST"}[form != nil], path, nil), form...)
	if next := answer.Header().Get("Location"); next != "" {
		return b.visit(status, next)
	} else if answer.Code != status {
		b.Errorf("%s gave %d, not %d:\n%.3000s", path, answer.Code, status, answer.Body)
	}
	return answer.Body.String()
}

func (b *bed) send(request *http.Request, form ...string) *httptest.ResponseRecorder {
	request.PostForm = url.Values{}
	for i := 0; i < len(form); i += 2 {
		request.PostForm.Set(form[i], form[i+1])
	}
	answer := httptest.NewRecorder()
	b.ServeHTTP(answer, request)
	return answer
}
