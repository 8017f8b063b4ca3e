//go:build system

package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"aromba/internal/testbed"
)

// tellingServer answers with its word, path and secret. It is ill if a file says so, and /slow takes its time.
const tellingServer = `import http.server, os, sys, time
word = open("word").read().strip()
print("starting", word, "with", os.environ.get("PASSPHRASE"))
if word == "crashes": sys.exit("cannot find the database")
class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/slow": time.sleep(0.3)
        body = " ".join([word, self.path, self.headers.get("X-Forwarded-Prefix", "-"), os.environ.get("PASSPHRASE", "-")]).encode()
        self.send_response(500 if word == "ill" and self.path == "/healthz" else 200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)
    def log_message(*_): pass
class Server(http.server.ThreadingHTTPServer): request_queue_size = 128
Server(("127.0.0.1", int(os.environ["PORT"])), Page).serve_forever()
`

// writeTelling makes a folder with a tellingServer.
func (h appHost) writeTelling(folder, word string) {
	h.Write(folder+"/server.py", tellingServer)
	h.Write(folder+"/word", word)
}

// tryApply applies a manifest, with no certificate.
func (h appHost) tryApply(name, manifest string) (string, int) {
	h.t.Helper()
	h.Write("/root/"+name+".toml", fmt.Sprintf("name = %q\n%s\n", name, manifest))
	return h.Try("", "aromba", "app", "apply", "--no-cert", "/root/"+name+".toml")
}

func (h appHost) mustApply(name, manifest string) string {
	h.t.Helper()
	said, status := h.tryApply(name, manifest)
	if status != 0 {
		h.t.Fatalf("%s was not applied:\n%s", name, said)
	}
	return said
}

// page returns a page's status and text, or the error.
func (h appHost) page(address string) string {
	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{DialContext: h.Dial, DisableKeepAlives: true}}
	response, err := client.Get(address)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(body)))
}

func (h appHost) serves(address, start string) {
	h.t.Helper()
	if page := h.page(address); !strings.HasPrefix(page, start) {
		h.t.Errorf("%s gives %.200q, not %q", address, page, start)
	}
}

// load visits pages without a pause, and never asks again. Its end counts each answer.
func (h appHost) load(addresses ...string) (end func() map[string]int) {
	var ended atomic.Bool
	var visitors sync.WaitGroup
	var mutex sync.Mutex
	answers := map[string]int{}
	for _, address := range addresses {
		visitors.Go(func() {
			for isLast := false; !isLast; time.Sleep(5 * time.Millisecond) {
				isLast = ended.Load()
				page := h.page(address)
				mutex.Lock()
				answers[page]++
				mutex.Unlock()
			}
		})
	}
	end = func() map[string]int {
		ended.Store(true)
		visitors.Wait()
		return answers
	}
	h.t.Cleanup(func() { end() })
	return end
}

// onlyAnswers fails the test if a load got an answer that begins with none of the given ones.
func (h appHost) onlyAnswers(answers map[string]int, starts ...string) {
	h.t.Helper()
next:
	for answer, count := range answers {
		for _, start := range starts {
			if strings.HasPrefix(answer, start) {
				continue next
			}
		}
		h.t.Errorf("%d visits got %.200q", count, answer)
	}
}

// openOtherSite adds one that is none of Aromba's.
func (h appHost) openOtherSite() {
	h.Write("/etc/nginx/sites-enabled/other", "server { listen 80; server_name other.test; return 200 other; }\n")
	h.Shell("systemctl reload nginx")
	testbed.Await(h.t, "the other site is served", func() bool { return h.page("http://other.test") == "200 other" })
}

// unitsOf lists an app's unit files and running units, which are the same once it is settled.
func (h appHost) unitsOf(name string) (files, running []string) {
	return strings.Fields(h.Shell("cd /etc/systemd/system; find . -name 'aromba-app-" + name + ".*' -type f -printf '%f\\n' | sort")),
		strings.Fields(h.Shell("systemctl list-units --plain --no-legend 'aromba-app-" + name + ".*' | cut -d' ' -f1 | sort"))
}
