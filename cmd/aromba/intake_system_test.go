//go:build system

package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"aromba/internal/testbed"
)

func (a author) until(words string, arguments ...string) {
	a.t.Helper()
	testbed.Await(a.t, fmt.Sprintf("%q says %q", arguments, words), func() bool {
		output, _ := a.Try("", arguments...)
		return strings.Contains(output, words)
	})
}

func TestSystemJobsAcrossCrashesAFloodAndAMove(t *testing.T) {
	shop := newProduct(t)
	a := newAuthor(t)
	a.Run(productKey+"\n", "intake", "add", "shop", shop.URL+"/aromba")
	a.Run("", "intake", "auto", "shop", "welcome", "A welcome", "--yes")
	crash := func() {
		a.Stop(syscall.SIGKILL)
		testbed.Await(t, "it starts again", func() bool { return a.Up() == nil })
	}

	t.Log("A crash in the turn, and one while the card is open.")
	a.will(testbed.Streams(make(chan string)), writes("First", "Words"))
	shop.offer("a", `"request":"a list"`)
	testbed.Await(t, "the turn has begun", func() bool { return len(a.model.Requests()) == 1 })
	crash()
	a.until("waiting  First", "intake", "review")
	crash()
	testbed.Await(t, "the card is back", func() bool { return strings.Contains(a.Chat("/cards"), "Send this page") })
	testbed.Has(t, a.Chat("/cards", "add"), "page 1 of the library")
	testbed.Has(t, shop.answer("a"), "First")

	t.Log("A flood spends the products' share, and leaves the rest to the owner.")
	for id := range 10 {
		costly := writes("Flood", "Words")
		costly["usage"] = map[string]any{"prompt_tokens": 1, "completion_tokens": 1, "cost": 0.13}
		if id < 2 {
			a.will(costly)
		}
		shop.offer(fmt.Sprint(id), `"request":"more"`)
	}
	a.until("Products have used their $0.25", "intake", "list")
	crash()
	a.until("Products have used their $0.25", "intake", "list")
	if turns := len(a.model.Requests()); turns != 4 {
		t.Errorf("the model was asked %d times", turns)
	}
	testbed.Has(t, a.Chat("hello", "/cost"), "The model's own words", "$0.26 today")

	t.Log("All of it moves to a new server.")
	backup := filepath.Join(a.Folder, "backup")
	a.Run("", "backup", "--plain", backup)
	testbed.Must(t, a.Stop(syscall.SIGTERM))
	a.Bed = testbed.New(t)
	a.Run("", "restore", "--yes", backup)
	testbed.Has(t, a.Start().Run("", "intake", "list")+a.Run("", "intake", "library"), "waiting for you: 2", "automatic for welcome: A welcome", "1. First")
	a.Run("approve\n", "intake", "review", "2")
	testbed.Has(t, shop.answer("0"), "Flood")
	if answers := shop.answers("a"); len(answers) != 1 {
		t.Errorf("one job got %q", answers)
	}
}

const loanPage = `{"title":"Loan & rates","blocks":[
	{"kind":"heading","text":"Yours"}, {"kind":"text","text":"An estimate."},
	{"kind":"number","name":"amount","text":"Amount","value":10000,"unit":"€"},
	{"kind":"choice","name":"months","text":"Term","options":[{"text":"One year","value":12},{"text":"Two","value":24}]},
	{"kind":"checkbox","name":"insured","text":"Insured"},
	{"kind":"result","name":"monthly","text":"A month","formula":"amount * 0.005 / (1 - pow(1.005, -months)) + (5 if insured else 0)"},
	{"kind":"table","columns":["What","Figure"],"decimals":1,"rows":[["Zero","=0"],["None","=1/0"],
		["Tests","=sum(1 < 2, 2 * (2 <= 2), 4 * (1 > 2), 8 * (2 >= 2), 16 * (1 == 2), 32 * (1 != 2), 64 * (1 and 0), 128 * (0 or 3), 256 * (not 0))"],
		["Others","=sqrt(16) + log(100) + abs(-7) + round(2.5) + floor(-1.5) + ceil(10.2) + min(3, 2, 1) * max(1, 2, 50)"]]}]}`

func TestSystemTheExampleProduct(t *testing.T) {
	a := newAuthor(t)
	program := filepath.Join(a.Folder, "pages")
	if output, err := exec.Command("go", "build", "-C", testbed.Repository(), "-trimpath", "-ldflags=-s", "-o", program, "./examples/pages").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	pages := exec.CommandContext(t.Context(), program, "-listen", "127.0.0.1:0")
	pages.Env, pages.Stderr = []string{"PAGES_KEY=" + productKey}, os.Stderr
	output, err := pages.StdoutPipe()
	testbed.Must(t, err, pages.Start())
	t.Cleanup(func() { pages.Wait() })
	site, _ := bufio.NewReader(output).ReadString('\n')
	site = strings.TrimSpace(site)
	a.Run(productKey+"\n", "intake", "add", "pages", site+"/aromba")

	cookies, _ := cookiejar.New(nil)
	visitor := &http.Client{Jar: cookies}
	read := func(response *http.Response, err error) string {
		testbed.Must(t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	a.will(testbed.Calls("writePage", loanPage))
	read(visitor.PostForm(site+"/ask", url.Values{"request": {"a loan calculator"}}))
	a.until("waiting", "intake", "review")
	testbed.Has(t, a.Run("approve\n", "intake", "review", "1"), "A month: 860.66 [", "Zero | 0.0 [", "None | – [", "Tests | 427.0 [", "Others | 77.6 [")
	var link string
	testbed.Await(t, "the page is listed", func() bool {
		link = regexp.MustCompile(`/pages/\w+`).FindString(read(visitor.Get(site)))
		return link != ""
	})
	testbed.Has(t, read(visitor.Get(site+link)), "<h1>Loan &amp; rates</h1>", `value="10000"`, "<b>860.66</b>", "<td>0.0", "<td>–", "<td>427.0", "<td>77.6")
	testbed.Has(t, read(visitor.Get(site+link+"?amount=20000&months=24&insured=1")), "<b>891.41</b>", `"24" selected`, " checked")
	testbed.HasNot(t, read(http.Get(site+link)), "Loan")
}
