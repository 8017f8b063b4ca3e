//go:build system

package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"aromba/internal/testbed"
)

const (
	dashboardAt = "https://admin.example.test"
	// shopByHand is typed into the editor.
	shopByHand = `name = "shop"
source = "/srv/repository"
domains = ["shop.example.test", "other.test"]
command = "python3 -u server.py"
health = "/healthz"
`
	loggedMarkup = "<img/src=x/onerror=alert(1)>"
)

func TestSystemAnOwnerUsesTheDashboardInABrowser(t *testing.T) {
	t.Parallel()
	const password = "correct horse battery"
	host := bootAppHost(t)
	host.openAuthority("admin.example.test", "shop.example.test", "other.test")
	host.writeTelling("/srv/repository", "one")
	host.Shell("cd /srv/repository; git init -q -b main")
	commit := func(word string) {
		host.Shell("cd /srv/repository; echo '" + word + "' > word; git add .; git -c user.name=Ann -c user.email=ann@example.com commit -qm next")
	}
	commit("one")
	host.Shell("aromba dashboard on --domain admin.example.test")
	host.Run(password+"\n", "aromba", "user", "add", "ada")
	b := host.openBrowser()

	// A code is spent once used, so the login takes the next.
	b.open(dashboardAt)
	b.look("login")
	b.fill("name", "ada", "password", password)
	b.press("Log in")
	b.open(dashboardAt + "/account/code")
	b.look("code")
	key := strings.ReplaceAll(b.value(`document.getElementById("key").innerText`), " ", "")
	code := func(ahead time.Duration) string { return strings.TrimSpace(codeAt(t, key, time.Now().Add(ahead))) }
	b.fill("password", password, "first", code(0))
	b.press("Turn the code on")
	b.press("Log out")
	b.fill("name", "ada", "password", password, "code", code(30*time.Second))
	b.press("Log in")
	b.await("Safety ladder")

	b.press("Apps")
	b.press("New app")
	b.fill("text", shopByHand)
	b.press("Save and see the plan")
	b.await("shop starts, as the user app-shop")
	b.look("plan")
	b.press("Apply")
	b.await("Version 1")
	host.serves("http://shop.example.test", "200 one")

	b.fill("key", "PASSPHRASE", "value", "quince-4-jam")
	b.press("Save")
	testbed.HasNot(t, b.await("PASSPHRASE is saved")+b.value("document.documentElement.outerHTML"), "quince")
	host.serves("http://shop.example.test", "200 one / - quince-4-jam")

	commit(loggedMarkup)
	b.press("Deploy")
	b.await("Version 2")
	host.serves("http://shop.example.test", "200 "+loggedMarkup)
	b.press("Log")
	b.await("starting " + loggedMarkup)
	b.value(`window.isTheSamePage = "yes"`)
	host.Shell("curl -sg 'http://shop.example.test/live" + loggedMarkup + "'")
	testbed.HasNot(t, b.await("GET /live"+loggedMarkup), "quince")
	testbed.Has(t, b.value(`window.isTheSamePage + " " + document.querySelectorAll("main img").length`), "yes 0")
	b.look("log")

	b.press("Summary")
	b.press("Roll back to 1")
	b.await("Version 1")
	host.serves("http://shop.example.test", "200 one")
	b.press("Get one")
	b.await("Good until")
	b.look("app")

	b.press("Trust")
	b.fill("path", "/srv/uploads")
	b.press("Add a fence")
	b.await("Fenced /srv/uploads")
	testbed.Has(t, host.Shell("aromba fence"), "/srv/uploads")

	for _, path := range []string{"", "apps", "apps/shop/manifest", "apps/dashboard", "activity", "activity/assistant", "activity/dashboard",
		"skills", "skills/system", "trust", "trust/policy", "account"} {
		b.open(dashboardAt + "/" + path)
		b.await("Log out")
		b.look("page-" + strings.ReplaceAll(path, "/", "-"))
	}
	b.open(dashboardAt + "/activity/dashboard")
	testbed.Has(t, b.await("roll back shop"), "set a secret shop", "add a fence /srv/uploads")
	if complaints := b.complaints(); complaints != "" {
		t.Errorf("the console has:\n%s", complaints)
	}

	// The script is even given the session's token.
	token := b.value(`document.querySelector("[name=csrf]").value`)
	for _, app := range []string{"https://shop.example.test", "https://other.test"} {
		b.open(app)
		before := host.Shell("aromba app logs dashboard --lines 2000")
		if read := b.value(fmt.Sprintf("(%s)(%q, %q)", nosyScript, dashboardAt, token)); read != "" {
			t.Errorf("a script on %s has read %s", app, read)
		}
		testbed.Await(t, "its three changes have reached nginx", func() bool {
			const change = `"POST /trust/fences`
			return strings.Count(host.Shell("aromba app logs dashboard --lines 2000"), change) >= strings.Count(before, change)+3
		})
	}
	testbed.HasNot(t, host.Shell("aromba fence"), "/srv/planted")

	b.open(dashboardAt + "/apps/shop")
	testbed.Has(t, b.await("Aromba"), "running")
	b.press("Log out")
	b.open(dashboardAt + "/trust")
	testbed.HasNot(t, b.await("Log in"), "/srv/uploads")
}

// nosyScript tries each way that a page has to read another, or to send it a change. It returns the ways that read anything.
const nosyScript = `async (dashboard, token) => {
	const read = [], credentials = "include";
	const attempt = async (way, work) => { try { if (await work()) read.push(way); } catch {} };
	const added = (name, fields) => document.body.appendChild(Object.assign(document.createElement(name), fields));
	const loaded = (name, fields) => new Promise((resolve, reject) => { const made = added(name, { ...fields, onload: () => resolve(made), onerror: reject }); });
	const change = new URLSearchParams({ csrf: token, path: "/srv/planted" });

	await attempt("cookie", () => document.cookie);
	await attempt("domain", () => { document.domain = "example.test"; });
	for (const mode of ["cors", "no-cors"]) {
		await attempt(mode, async () => (await fetch(dashboard + "/trust", { mode, credentials })).text());
		await attempt(mode + " change", async () => (await fetch(dashboard + "/trust/fences", { mode, credentials, method: "POST", body: change })).text());
	}
	await attempt("script", () => loaded("script", { src: dashboard + "/apps/shop/lines" }));
	await attempt("frame", async () => (await loaded("iframe", { src: dashboard + "/trust" })).contentWindow.document.body.innerText);
	await attempt("window", async () => {
		const opened = window.open(dashboard + "/trust");
		while (!opened.closed && opened.location.href == "about:blank") await new Promise((resume) => setTimeout(resume, 50));
		return opened.document.body.innerText;
	});
	for (const path of ["/trust/fences", "/logout"]) {
		const form = added("form", { method: "post", action: dashboard + path, target: "_blank" });
		for (const [name, value] of change) form.append(added("input", { name, value }));
		form.submit();
		await new Promise((resume) => setTimeout(resume));
	}
	return read.join(", ");
}`
