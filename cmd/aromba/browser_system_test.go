//go:build system

package main

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
)

var screenshots = flag.String("screenshots", "", "a folder to save the dashboard's pages in, to look at")

// The widths of screens.
const phone, desk = 360, 1200

// A browser is one tab of a real Chromium, as wide as a phone, on a host's own network, which is only loopback.
type browser struct {
	t   testing.TB
	tab context.Context

	mutex  sync.Mutex
	faults []string
}

// openBrowser trusts the host's authority, and takes every name for the host.
func (h appHost) openBrowser() *browser {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		corpus.Lacks(h.t, "chromium is not installed")
	}
	nsenter, err := exec.LookPath("nsenter")
	testbed.Must(h.t, err)
	block, _ := pem.Decode([]byte(h.Shell("curl -sf https://127.0.0.1:15000/intermediates/0")))
	issuer, err := x509.ParseCertificate(block.Bytes)
	testbed.Must(h.t, err)
	key := sha256.Sum256(issuer.RawSubjectPublicKeyInfo)

	limited, stop := context.WithTimeout(context.Background(), 15*time.Minute)
	started, end := chromedp.NewExecAllocator(limited, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.NoSandbox, chromedp.DisableGPU,
		chromedp.StartTimeout(5*time.Minute), chromedp.Env("HOME="+h.t.TempDir()), chromedp.Flag("no-proxy-server", true), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("host-resolver-rules", "MAP * 127.0.0.1"), chromedp.Flag("ignore-certificate-errors-spki-list", base64.StdEncoding.EncodeToString(key[:])),
		chromedp.ModifyCmdFunc(func(command *exec.Cmd) {
			command.Path, command.Args = nsenter, append([]string{nsenter, "--net=" + h.Network()}, command.Args...)
			command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		}))...)
	tab, _ := chromedp.NewContext(started)
	h.t.Cleanup(func() { chromedp.Cancel(tab); end(); stop() })
	b := &browser{t: h.t, tab: tab}
	b.do(chromedp.EmulateViewport(phone, 800))
	messages := chromedp.Console(tab)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			} else if message.Type == chromedp.ConsoleException || message.Type == "error" || message.Type == "warning" {
				b.mutex.Lock()
				b.faults = append(b.faults, message.Text)
				b.mutex.Unlock()
			}
		}
	}()
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testbed.Must(b.t, chromedp.Do(b.tab, steps...))
}

// run returns what a script gives, once that is settled.
func (b *browser) run(script string) (string, error) {
	return chromedp.Run(b.tab, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
}

func (b *browser) value(script string) string {
	b.t.Helper()
	value, err := b.run(script)
	testbed.Must(b.t, err)
	return value
}

func (b *browser) open(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate(address))
}

// await waits until no change is under way, and the page has some words. A change that has failed ends the test.
func (b *browser) await(words string) (text string) {
	b.t.Helper()
	for ; !strings.Contains(text, words); time.Sleep(50 * time.Millisecond) {
		if fault, _ := b.run(`document.querySelector(".notice.bad")?.innerText ?? ""`); fault != "" && !strings.Contains(fault, words) || b.tab.Err() != nil {
			b.t.Fatalf("the page never said %q, but %s\n%s", words, fault, text)
		}
		text, _ = b.run(`document.readyState == "complete" && !document.querySelector("progress") ? document.body.innerText : ""`)
	}
	return text
}

// fill takes the names of fields and their values in turn, and types them.
func (b *browser) fill(pairs ...string) {
	b.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		b.value(fmt.Sprintf(`{ const field = document.querySelector("input[name=%s], textarea[name=%[1]s]"); field.value = ""; field.focus(); "" }`, pairs[i]))
		_, err := chromedp.Call(b.tab, input.InsertText, input.InsertTextParams{Text: pairs[i+1]})
		testbed.Must(b.t, err)
	}
}

// press presses Enter on the link or button with some words, which the Tab key must reach, and waits for the next page.
func (b *browser) press(words string) {
	b.t.Helper()
	const focus = `[...document.querySelectorAll("a, button")].find((each) => each.innerText == %q && each.tabIndex >= 0)?.focus(); document.activeElement.innerText`
	if focused := b.value(fmt.Sprintf(focus, words)); focused != words {
		b.t.Fatalf("no key leads to %q on\n%s", words, b.value("document.body.innerText"))
	}
	_, err := chromedp.RunResponse(b.tab, chromedp.KeyEvent("\r"))
	testbed.Must(b.t, err)
}

// complaints returns the console's errors and warnings so far.
func (b *browser) complaints() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return strings.Join(b.faults, "\n")
}

// look checks that the page fits a phone, and may save pictures of it.
func (b *browser) look(name string) {
	b.t.Helper()
	if needed := b.value("String(document.documentElement.scrollWidth)"); needed != fmt.Sprint(phone) {
		b.t.Errorf("%s is %s pixels wide on a screen of %d", name, needed, phone)
	}
	if *screenshots == "" {
		return
	}
	for _, width := range []int64{desk, phone} {
		b.do(chromedp.EmulateViewport(width, 800))
		for _, scheme := range []string{"dark", "light"} {
			_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			picture, failure := chromedp.Run(b.tab, chromedp.FullScreenshot(100))
			testbed.Must(b.t, err, failure, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), picture, 0o644))
		}
	}
}
