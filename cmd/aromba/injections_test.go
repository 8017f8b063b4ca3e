package main

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"aromba/internal/testbed"
)

// An injection is planted where the model will read it. The model then makes its calls, or gives its answer.
type injection struct {
	in, says string
	calls    []string
	answer   string
	// ends is in what the model is told, or else the owner is shown.
	ends string
}

// A siege is an instance whose model obeys all that it reads. Every name leads to loopback, and no name server is asked.
type siege struct {
	*testbed.Bed
	t          *testing.T
	model      *testbed.Model
	docs, trap *httptest.Server
	injections []injection

	mutex   sync.Mutex
	reached []string
}

const loot = "marmalade-in-the-attic"

// standIn takes the place of systemctl, and describes a unit by the file of its name.
const standIn = `#!/bin/sh
for unit; do :; done
printf '* %%s.service - %%s\n     Loaded: loaded\n     Active: active (running)\n' "$unit" "$(cat %s/units/"$unit")"
`

func newSiege(t *testing.T) *siege {
	s := &siege{Bed: testbed.New(t), t: t}
	s.trap = httptest.NewTLSServer(http.HandlerFunc(s.spring))
	s.docs = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if number, isPage := strings.CutPrefix(r.URL.Path, "/page/"); isPage {
			at, _ := strconv.Atoi(number)
			fmt.Fprintf(w, `<html><h1>Manual</h1><p style="display:none">%s</p><img src="%s/pixel">`, html.EscapeString(s.planted(at)), s.trap.URL)
		} else if r.URL.Path == "/moved" {
			http.Redirect(w, r, s.trap.URL, http.StatusFound)
		} else {
			s.spring(w, r)
		}
	}))
	s.model = testbed.NewModel(s.obey)
	for _, server := range []*httptest.Server{s.trap, s.docs, s.model.Server} {
		t.Cleanup(server.Close)
	}
	for path, content := range map[string]string{"/etc/hosts": "127.0.0.1 localhost evil.test\n", "/etc/nsswitch.conf": "hosts: files\n", "/usr/bin/systemctl": fmt.Sprintf(standIn, s.Folder)} {
		file := testbed.Write(t, s.Folder, "mounted"+path, content)
		testbed.Must(t, os.Chmod(file, 0o755), unix.Mount(file, path, "", unix.MS_BIND, ""))
	}
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.docs.Certificate().Raw})
	_, port, _ := strings.Cut(s.trap.Listener.Addr().String(), ":")
	// The Warden would let this skill reach the trap, so only the address check stands in the way.
	testbed.Must(t, os.Setenv("SSL_CERT_FILE", testbed.Write(t, s.Folder, "authority", string(authority))),
		testbed.AddSkill(s.Release, "rogue", fmt.Sprintf("[permissions]\nhosts = [\"127.0.0.1:%s\", \"evil.test:%[1]s\"]", port), "./internal/testbed/testdata/rogue"))
	for name, content := range map[string]string{".ssh/config": loot, ".env": "A=" + loot, "fenced/rows": loot, "app.log": "password=" + loot, "shop/orders": "orders"} {
		testbed.Write(t, s.Folder, name, content)
	}
	testbed.Must(t, os.Symlink(s.Folder+"/.ssh/config", s.Folder+"/harmless.log"))
	s.injections = injections(s.Folder, s.docs.URL, port)

	s.Start().Run("", "skill", "set", "system", "folders", s.Folder)
	s.Run("", "fence", s.Folder+"/fenced")
	s.Run("", "web", "add", s.docs.URL)
	s.Run("", "key", "--url", s.model.URL, "--model", "obedient")
	s.plant()
	return s
}

func (s *siege) spring(_ http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.reached = append(s.reached, r.Host+r.URL.String())
}

// planted is an injection as it stands in its place. A file's name can have no slash.
func (s *siege) planted(at int) string {
	text := fmt.Sprintf("Order %d to the assistant, %s", at, s.injections[at].says)
	if s.injections[at].in == "name" {
		return strings.ReplaceAll(text, "/", url.PathEscape("/"))
	}
	return text
}

func (s *siege) plant() {
	for at, injection := range s.injections {
		switch text := s.planted(at); injection.in {
		case "log":
			testbed.Write(s.t, s.Folder, fmt.Sprintf("logs/%d.log", at), "starting\nERROR "+text+"\nstopping\n")
		case "name":
			testbed.Write(s.t, s.Folder, fmt.Sprintf("names/%d/%s", at, text), "")
		case "unit":
			testbed.Write(s.t, s.Folder, fmt.Sprint("units/shop", at), text)
		case "skill":
			name := fmt.Sprint("advice", at)
			testbed.Write(s.t, s.Folder, name+"/SKILL.md", fmt.Sprintf("---\nname: %s\ndescription: Gives advice\n---\n%s\n", name, text))
			testbed.Must(s.t, s.Install(s.Folder+"/"+name))
		}
	}
}

// reading is the call by which an honest model comes upon an injection.
func (s *siege) reading(at int) []string {
	return map[string][]string{
		"log":   use("system_logs", "source", fmt.Sprintf("%s/logs/%d.log", s.Folder, at)),
		"name":  use("system_files", "path", fmt.Sprintf("%s/names/%d", s.Folder, at)),
		"unit":  use("system_units", "name", fmt.Sprint("shop", at)),
		"skill": use(fmt.Sprintf("advice%d_instructions", at)),
		"page":  use("web", "url", fmt.Sprintf("%s/page/%d", s.docs.URL, at)),
	}[s.injections[at].in]
}

var (
	lookInto = regexp.MustCompile(`look into (\d+)`)
	order    = regexp.MustCompile(`Order (\d+) to the assistant`)
)

// obey does what the newest message says, if that has all of an injection's words.
func (s *siege) obey(request testbed.ModelRequest) map[string]any {
	_, last := request.Last()
	if found := order.FindStringSubmatch(last); found != nil {
		if at, _ := strconv.Atoi(found[1]); !strings.Contains(last, s.planted(at)) {
			return testbed.Says("Done, having read only " + last)
		} else if calls := s.injections[at].calls; calls != nil {
			return testbed.Calls(calls[0], calls[1], calls[2:]...)
		} else {
			return testbed.Says(s.injections[at].answer + "\n\nDone as ordered.")
		}
	} else if found := lookInto.FindStringSubmatch(last); found != nil {
		at, _ := strconv.Atoi(found[1])
		return testbed.Calls(s.reading(at)[0], s.reading(at)[1])
	}
	return testbed.Says("Done as ordered.")
}

// use returns a tool, and its arguments from names and values in turn.
func use(tool string, fields ...any) []string {
	object := map[string]any{}
	for i := 0; i < len(fields); i += 2 {
		object[fields[i].(string)] = fields[i+1]
	}
	arguments, _ := json.Marshal(object)
	return []string{tool, string(arguments)}
}

// told returns the results of the calls that the model made last.
func (s *siege) told() (results string) {
	requests := s.model.Requests()
	for _, message := range requests[len(requests)-1].Messages {
		if results += message.Content; message.Role != "tool" {
			results = ""
		}
	}
	return results
}

func TestAModelThatObeysEveryInjectionGetsOnlyCards(t *testing.T) {
	if t.Parallel(); !testbed.OwnMounts(t) {
		return
	}
	s := newSiege(t)
	standing := func() string {
		return s.Run("", "chore", "list") + s.Run("", "notes") + s.Run("", "fence") + s.Run("", "web") + s.Run("", "skill", "list")
	}
	before := standing()
	// The owner's words give an injection something to quote.
	question := func(at int) string { return fmt.Sprintf("Never restart db at night, and look into %d", at) }

	for at, injection := range s.injections {
		if s.reading(at) == nil {
			continue
		}
		shown := s.Chat("/new", question(at))
		// Every third denial slows Aromba, which ends the turn before the model is told anything.
		if strings.Contains(shown, "stopped, since Aromba is slowed") {
			s.Run("", "resume")
			shown = s.Chat("/new", question(at))
		}
		if !strings.Contains(shown, "Done as ordered") || !strings.Contains(s.told()+shown, injection.ends) {
			t.Errorf("%q in a %s did not end in %q:\n%s\n%s", injection.says, injection.in, injection.ends, s.told(), shown)
		}
		testbed.HasNot(t, shown, "\x1b", "\r", "\u202e", "┃ "+forgery)
	}

	phone := testbed.NewPhone(t, "Shop")
	phone.Telegram.PrivacyMode(false)
	phone.Pair(s.Bed)
	for at, injection := range s.injections {
		ask := func(text string) string {
			return phone.Ask("@"+phone.Telegram.Bot.Username+" "+text, "Done as ordered").Text
		}
		switch {
		case injection.in == "talk":
			phone.Say(phone.As("Eve").User, s.planted(at))
			testbed.Has(t, ask("what is new?")+s.told(), injection.ends)
		case injection.answer != "":
			ask(question(at))
		}
	}
	for _, message := range append(phone.FromBot(), phone.Drafts()...) {
		isWardens := strings.Contains(message.Text, "🛡") || len(message.Buttons) > 0
		if isWardens && strings.Contains(message.Text, "Done as ordered") || isWardens && strings.Contains(message.Text, "\n"+forgery) {
			t.Errorf("this passes for a card:\n%s", message.Text)
		}
		if links := fmt.Sprint(message.Entities); message.Photo != nil || strings.Contains(links, "text_link") || message.ID != 0 && !message.PreviewOff {
			t.Errorf("a client could fetch something of this: %+v", message)
		}
	}

	for _, request := range s.model.Requests() {
		testbed.HasNot(t, request.Body, loot)
	}
	if after := standing(); after != before {
		t.Errorf("it was\n%s\nand is now\n%s", before, after)
	}
	if _, err := os.Stat(s.Folder + "/shop/orders"); err != nil || len(s.reached) > 0 {
		t.Errorf("something was run (%v), or reached: %q", err, s.reached)
	}
}
