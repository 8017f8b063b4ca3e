package fetch

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"aromba/internal/redact"
	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
	"aromba/warden/excerpt"
	"aromba/warden/gate"
)

// key has no shape that the general rules know.
const key = "quince-and-medlar"

// A town has servers on loopback, to which every name leads, and a skill that fetches from them.
type town struct {
	Fetcher
	t *testing.T

	mutex sync.Mutex
	// heard is all that the servers were sent, and asked the names that were looked up.
	heard, asked, visited []string
}

func newTown(t *testing.T) *town {
	w := &town{t: t}
	w.Fetcher = Fetcher{Skill: "probe", Redactor: redact.New(), Roots: x509.NewCertPool(), Visiting: func(address string) { w.note(&w.visited, address) },
		Pass: gate.Pass{Resolver: &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
			client, server := net.Pipe()
			go w.resolve(server)
			return client, nil
		}}}}
	return w
}

func (w *town) note(list *[]string, text string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	*list = append(*list, text)
}

func (w *town) take(list *[]string) string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	defer func() { *list = nil }()
	return strings.Join(*list, "\n")
}

func (w *town) resolve(conn net.Conn) {
	defer conn.Close()
	var message dnsmessage.Message
	query := make([]byte, 1024)
	if length, _ := conn.Read(query); length < 2 || message.Unpack(query[2:length]) != nil {
		return
	}
	question := message.Questions[0]
	w.note(&w.asked, question.Name.String())
	message.Response, message.Authoritative, message.Additionals = true, true, nil
	if strings.HasPrefix(question.Name.String(), "absent.") {
		message.RCode = dnsmessage.RCodeNameError
	} else if question.Type == dnsmessage.TypeA {
		message.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}, Body: &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}}}}
	}
	answer, _ := message.Pack()
	conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(answer))), answer...))
}

var forever = time.Date(2999, 3, 4, 0, 0, 0, 0, time.UTC)

// serve starts a server that the skill may reach, with TLS if the time when it expires is given.
// Each answers /go?to=ADDRESS with a redirect.
func (w *town) serve(name string, expires time.Time, handle http.HandlerFunc) (origin string) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		w.note(&w.heard, fmt.Sprint(name, " ", r.Method, " ", r.RequestURI, " ", r.Header))
		if r.URL.Path == "/go" {
			out.Header().Set("Location", strings.ReplaceAll(r.FormValue("to"), "KEY", key))
			out.WriteHeader(http.StatusFound)
		} else if handle != nil {
			handle(out, r)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	w.t.Cleanup(server.Close)
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	w.Pass.Hosts = append(w.Pass.Hosts, name+":"+port, "127.0.0.1:"+port)
	if expires.IsZero() {
		server.Start()
		return "http://" + name + ":" + port
	}
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "Town hall"}, DNSNames: []string{name}, NotBefore: time.Unix(0, 0), NotAfter: expires}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	testbed.Must(w.t, err)
	certificate, _ := x509.ParseCertificate(signed)
	w.Roots.AddCert(certificate)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: private}}}
	server.StartTLS()
	return "https://" + name + ":" + port
}

func hostOf(origin string) string { return origin[strings.Index(origin, "//")+2:] }

func (w *town) keep(origin string) {
	w.Secrets = []Secret{{Name: "api", Header: "X-Pass", Value: "Fruit " + key, Bare: key, Endpoints: []string{hostOf(origin)}}}
}

// all is everything that the skill learns from a fetch.
func (w *town) all(address string) string {
	response, body, err := w.Fetch(w.t.Context(), wire.FetchArguments{URL: address})
	return fmt.Sprintf("%+v %s %v", response, body, err)
}

func via(origin, to string) string { return origin + "/go?to=" + url.QueryEscape(to) }

func TestAnswer(t *testing.T) {
	w := newTown(t)
	api := w.serve("api.test", forever, func(out http.ResponseWriter, r *http.Request) {
		out.Header().Set("Set-Cookie", "visitor=1")
		out.WriteHeader(http.StatusTeapot)
		io.WriteString(out, "\ufeffcaf\xe9\r\npassword: hunter2!")
	})
	response, body, err := w.Fetch(t.Context(), wire.FetchArguments{URL: via(api, "/end?a b#part"), Accept: "text/csv"})
	testbed.Must(t, err)
	if response.Status != 418 || response.URL != api+"/end?a%20b" || response.Headers["content-length"] == "" || response.Headers["set-cookie"] != "" || response.More ||
		response.Milliseconds <= 0 || response.Certificate.Issuer != "Town hall" || !response.Certificate.Expires.Equal(forever) || string(body) != "caf\ufffd\r\npassword: [redacted]" {
		t.Errorf("got %+v, %q", response, body)
	}
	testbed.Has(t, w.take(&w.heard), "GET /end?a%20b map[Accept:[text/csv]")
	testbed.Has(t, w.take(&w.visited), "/go?to=", "\n"+api+"/end")
	if response, body, err := w.Fetch(t.Context(), wire.FetchArguments{URL: api, Head: true}); response.Status != 418 || len(body) > 0 || response.More || err != nil {
		t.Errorf("HEAD gave %+v, %q, %v", response, body, err)
	}
}

func TestOnlyDeclaredHostsAreReached(t *testing.T) {
	w := newTown(t)
	other, inside := w.serve("other.test", time.Time{}, nil), w.serve("inside.test", time.Time{}, nil)
	literal := w.Pass.Hosts[3]
	w.Pass.Hosts = []string{hostOf(inside)}
	api := w.serve("api.test", time.Time{}, nil)
	for address, want := range map[string]string{
		other:                  fmt.Sprintf("the probe skill may not reach %s; its skill.toml would need hosts = [%[1]q]", hostOf(other)),
		inside:                 fmt.Sprintf("leads to the local or private address %s; its skill.toml would need hosts = [%[1]q]", literal),
		"http://" + literal:    "may not reach " + literal,
		"file:///etc/hostname": "is not one like",
		"http://0x7f.1:" + literal[len("127.0.0.1:"):]: "is not one like",
		"http://ann:hunter2@" + hostOf(api):            "has a user or a password",
		api + "/" + strings.Repeat("a", maxAddress):    "over the limit",
	} {
		testbed.Has(t, w.all(address), want)
		testbed.Has(t, w.all(via(api, address)), want)
	}
	testbed.HasNot(t, w.take(&w.heard), "other.test GET", "inside.test GET")
	testbed.HasNot(t, w.take(&w.asked), "other.test")
	testbed.HasNot(t, w.all("http://ann:hunter2@"+hostOf(api)+"/%zz"), "hunter2")

	w.Setting, w.Pass.Addresses = "site", []string{"http://" + literal + "/status"}
	testbed.Has(t, w.all("http://"+literal+"/status/disk"), "Status:200")
	testbed.Has(t, w.all("http://"+literal+"/admin?a=b"), `"aromba skill set probe site http://`+literal+`/admin"`)
	testbed.Has(t, w.all("http://"+literal+"/;reboot"), `"aromba skill set probe site ADDRESS"`)
	testbed.HasNot(t, w.take(&w.heard), "admin")

	address := api
	for range maxRedirects {
		address = via(api, address)
	}
	testbed.Has(t, w.all(address), "Status:200")
	testbed.Has(t, w.all(via(api, address)), "over 5 redirects")
	if _, _, err := w.Fetch(t.Context(), wire.FetchArguments{URL: api, Accept: "a\r\nB: c"}); !errors.Is(err, wire.Invalid) {
		t.Errorf("a second header gave %v", err)
	}
}

func TestNoProxyFromTheEnvironment(t *testing.T) {
	w := newTown(t)
	w.serve("proxy.test", time.Time{}, nil)
	t.Setenv("HTTP_PROXY", "http://"+w.Pass.Hosts[1])
	w.all(w.serve("api.test", time.Time{}, nil))
	testbed.Has(t, w.take(&w.heard), "api.test GET / ")
}

func TestSecretGoesOnlyToItsOwnEndpoint(t *testing.T) {
	w := newTown(t)
	api, other, otherPort := w.serve("api.test", forever, nil), w.serve("other.test", forever, nil), w.serve("api.test", time.Time{}, nil)
	w.keep(api)
	for address, times := range map[string]int{api: 1, via(api, "/end"): 2, other: 0, otherPort: 0, via(api, other): 1, via(api, otherPort): 1,
		via(other, api): 0, via(api, via(other, api)): 1} {
		testbed.Has(t, w.all(address), "Status:200")
		if heard := w.take(&w.heard); strings.Count(heard, "X-Pass:[Fruit "+key) != times || strings.Contains(heard, "Referer") {
			t.Errorf("%s: the servers heard\n%s", address, heard)
		}
	}
	testbed.Has(t, w.all(via(api, other+"/?pass=KEY")), "secret in the address")
	testbed.HasNot(t, w.take(&w.heard), "other.test GET")

	w.Secrets[0].Value, w.Secrets[0].Bare = "", ""
	testbed.Has(t, w.all(api), `"aromba skill secret probe api"`)
	testbed.Has(t, w.all(other), "Status:200")
}

// No server here is public, so this is the verdict alone. The gate's tests have what follows from it.
func TestSecretWithoutTLSMustStayPrivate(t *testing.T) {
	secrets := []Secret{{Header: "X-Pass", Value: key, Endpoints: []string{"api.test:8080"}}}
	for address, want := range map[url.URL]bool{{Scheme: "http", Host: "api.test:8080"}: true, {Scheme: "https", Host: "api.test:8080"}: false, {Scheme: "http", Host: "api.test"}: false} {
		if _, exposed, err := (Fetcher{}).request(&address, wire.FetchArguments{}, secrets); exposed != want || err != nil {
			t.Errorf("%s: got %v, %v", &address, exposed, err)
		}
	}
}

func TestEchoesAreRedactedEverywhere(t *testing.T) {
	w := newTown(t)
	api := w.serve("api.test", time.Time{}, func(out http.ResponseWriter, r *http.Request) {
		said := r.Header.Get("X-Pass")
		switch r.URL.Path {
		case "/header":
			out.Header().Set("X-Heard", said)
			out.Header().Set("X-"+key, "1")
		case "/gzip":
			out.Header().Set("Content-Encoding", "gzip")
			out.Write(zipped(base64.StdEncoding.EncodeToString([]byte(said)) + " " + said))
		case "/garbled":
			conn, _, _ := http.NewResponseController(out).Hijack()
			io.WriteString(conn, key+"\r\n\r\n")
			conn.Close()
		default:
			io.WriteString(out, said)
		}
	})
	w.keep(api)
	for _, address := range []string{api, api + "/header", api + "/gzip", api + "/garbled", via(api, "/KEY"), via(api, "/go?to=/header&KEY")} {
		all := w.all(address) + w.take(&w.visited)
		testbed.Has(t, all, redact.Mark)
		testbed.HasNot(t, strings.ToLower(all), "quince", "medlar", "bwvkbg")
	}
	testbed.HasNot(t, w.all(via(api, "http://KEY.test/"))+w.take(&w.visited)+w.take(&w.asked), "quince")
}

func zipped(text string) []byte {
	var out bytes.Buffer
	zipper := gzip.NewWriter(&out)
	io.WriteString(zipper, text)
	zipper.Close()
	return out.Bytes()
}

func TestBodyIsRedactedBeforeItIsCut(t *testing.T) {
	w := newTown(t)
	filler := func(length int) string { return strings.Repeat(".", length) }
	bodies := map[string]string{
		"/whole":  filler(excerpt.MaxText),
		"/across": filler(excerpt.MaxText-8) + key + "!",
		// The marks are shorter than what they hide, and draw the end of what was read under the cap.
		"/drawn": strings.Repeat(key+".", 30_000) + filler(excerpt.MaxText+margin-30_000*(len(key)+1)-8) + key,
		"/bomb":  filler(16 << 20),
	}
	api := w.serve("api.test", time.Time{}, func(out http.ResponseWriter, r *http.Request) {
		out.Header().Set("Content-Encoding", "gzip")
		out.Write(zipped(bodies[r.URL.Path]))
	})
	w.keep(api)
	for path := range bodies {
		response, body, err := w.Fetch(t.Context(), wire.FetchArguments{URL: api + path})
		if err != nil || response.More != (path != "/whole") || len(body) > excerpt.MaxText || len(body) < excerpt.MaxText/2 || bytes.Contains(body, []byte("qui")) {
			t.Errorf("%s: got %d bytes that end in %q, %+v, %v", path, len(body), body[max(0, len(body)-20):], response, err)
		}
	}
}

func TestWhatRedactionCannotReadIsWithheld(t *testing.T) {
	w := newTown(t)
	api := w.serve("api.test", time.Time{}, func(out http.ResponseWriter, r *http.Request) {
		out.Header().Set("Content-Encoding", r.FormValue("encoding"))
		out.Write(map[string][]byte{"/archive": zipped(key), "/wide": []byte("q\x00u\x00"), "/other": []byte("packed")}[r.URL.Path])
	})
	for _, path := range []string{"/archive", "/wide", "/other?encoding=br"} {
		if response, body, err := w.Fetch(t.Context(), wire.FetchArguments{URL: api + path}); len(body) > 0 || !response.More || response.Status != 200 || err != nil {
			t.Errorf("%s: got %q, %+v, %v", path, body, response, err)
		}
	}
}

func TestFailuresInPlainWords(t *testing.T) {
	w := newTown(t)
	stranger := w.serve("stranger.test", forever, nil)
	w.Roots = x509.NewCertPool()
	old, good := w.serve("old.test", time.Date(2001, 2, 3, 0, 0, 0, 0, time.UTC), nil), w.serve("good.test", forever, nil)
	plain := w.serve("plain.test", time.Time{}, nil)
	w.Pass.Hosts = append(w.Pass.Hosts, "absent.test:443")
	for address, want := range map[string]string{
		old: "expired on 3 February 2001", stranger: "does not trust", strings.Replace(good, "good.test", "127.0.0.1", 1): "is not for 127.0.0.1",
		"https://" + hostOf(plain): "does not speak HTTPS", "https://absent.test": "cannot be looked up",
	} {
		testbed.Has(t, w.all(address), want)
	}
	if heard := w.take(&w.heard); heard != "" {
		t.Errorf("a server heard %s", heard)
	}
}

func TestAStalledServerKeepsNoConnection(t *testing.T) {
	for scheme, start := range map[string]string{"https": "", "http": "HTTP/1.1 200 OK\r\n\r\nbegun"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		testbed.Must(t, err)
		defer listener.Close()
		ctx, giveUp := context.WithCancel(t.Context())
		hungUp := make(chan struct{})
		go func() {
			defer close(hungUp)
			conn, _ := listener.Accept()
			defer conn.Close()
			conn.Read(make([]byte, 1))
			io.WriteString(conn, start)
			giveUp()
			io.Copy(io.Discard, conn)
		}()
		w := newTown(t)
		w.Pass.Hosts = []string{listener.Addr().String()}
		if _, _, err := w.Fetch(ctx, wire.FetchArguments{URL: scheme + "://" + listener.Addr().String()}); !errors.Is(err, wire.Limit) {
			t.Errorf("%s: got %v", scheme, err)
		}
		<-hungUp
	}
}

func TestEdgesOfPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pace Pace
		for range burst {
			testbed.Must(t, pace.Allow("eager"))
		}
		testbed.Has(t, fmt.Sprint(pace.Allow("eager")), "slow down")
		testbed.Must(t, pace.Allow("other"))
		edge.Try(t, perSecond, "slow down", func(size int) error {
			time.Sleep(time.Second)
			return edge.Times(size, func() error { return pace.Allow("eager") })
		})
	})
}
