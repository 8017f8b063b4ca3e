package dashboard

import (
	"context"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/manifests"
)

const shop = "name = \"shop\"\nworkdir = \"/srv/shop\"\ncommand = \"./serve\"\n"

func (b *bed) holds(want string) {
	b.Helper()
	files, _ := os.ReadDir(b.home.AppManifests())
	if saved, _ := os.ReadFile(b.home.AppManifest("shop")); string(saved) != want || len(files) > 1 {
		b.Errorf("the folder has %v, and the manifest is %q", files, saved)
	}
}

func TestTheStartersAreSound(t *testing.T) {
	for _, name := range []string{"app", "router"} {
		starter, _ := embedded.ReadFile("templates/" + name + ".toml")
		if app, err := manifests.ParseApp(starter); err != nil || app.IsRouter() != (name == "router") {
			t.Errorf("that of a new %s: %v", name, err)
		}
	}
}

func TestEditingAManifest(t *testing.T) {
	b := newBed(t)
	testbed.Has(t, b.visit(422, "/apps", "text", shop+"comand = 1\n"), "<b>Line 4:</b>", "<mark>4</mark>", "<pre>comand = 1</pre>", "./serve")
	testbed.Has(t, b.visit(422, "/apps", "text", shop+"user = 'root'\n"), "Line 4", "set up at the terminal")
	b.visit(422, "/apps", "text", strings.Replace(shop, "shop", "../shop", 1))
	b.holds("")

	// A browser sends every line's end as CRLF.
	b.send(httptest.NewRequest("POST", "/apps", nil), "text", strings.ReplaceAll(shop, "\n", "\r\n"))
	b.holds(shop)
	script(b, wire.Apps, []wire.App{{Name: "shop"}})
	testbed.Has(t, b.visit(422, "/apps", "text", shop+"# another"), "Line 1", "an app of this name already")
	testbed.Has(t, b.visit(422, "/apps/shop/manifest", "text", strings.Replace(shop, "shop", "blog", 1), "base", digestOf(shop)), "keeps its name")
	testbed.Has(t, b.visit(422, "/apps/shop/manifest", "text", shop+"# mine", "base", digestOf("older")), "changed elsewhere", "# mine", digestOf(shop))
	b.holds(shop)

	edited := shop + "domains = ['taken.test']\n"
	script(b, wire.PlanApp, wire.Errorf(wire.Refused, "shop.toml: line 4: domains: blog has it"))
	testbed.Has(t, b.visit(200, "/apps/shop/manifest", "text", edited, "base", digestOf(shop)), "<mark>4</mark>", "blog has it")
	b.holds(edited)

	script(b, wire.PlanApp, wire.AppPlan{Digest: "planned"})
	script(b, wire.ApplyApp, func(arguments string) any {
		return wire.Errorf(wire.Failed, "%s", strings.ReplaceAll(arguments, `"`, ""))
	})
	testbed.Has(t, b.visit(200, "/apps/shop/plan"), `name="digest" value="planned"`)
	testbed.Has(t, b.outcome("/apps/shop/apply", "digest", "planned"), "name:shop,digest:planned")
	testbed.Has(t, b.outcome("/apps/shop/apply"), "digest:none")
}

func TestNoManifestIsSavedThatTheJournalLacks(t *testing.T) {
	b := newBed(t)
	script(b, wire.SaveApp, func(arguments string) any {
		return wire.Errorf(wire.Failed, "no line for %s", strings.ReplaceAll(arguments, `"`, ""))
	})
	testbed.Has(t, b.visit(422, "/apps", "text", shop), "name:shop,digest:"+digestOf(shop))
	b.holds("")
}

// outcome makes a change, and returns its page once it has ended.
func (b *bed) outcome(path string, form ...string) (page string) {
	address := b.send(httptest.NewRequest("POST", path, nil), form...).Header().Get("Location")
	testbed.Await(b, path+" has ended", func() bool {
		page = b.visit(200, address)
		return strings.Contains(page, `role="status"><p>`)
	})
	return page
}

func TestAnAppOfTheTerminalIsOnlyShown(t *testing.T) {
	for text, isApplied := range map[string]bool{shop: true, shop + "user = 'root'\n": false} {
		b := newBed(t)
		app := wire.App{Name: "shop", State: wire.AppRunning, Version: 2, Domains: []string{"shop.test"}, Source: "/srv/shop", AtTerminal: isApplied}
		script(b, wire.Apps, []wire.App{app})
		script(b, wire.FindApp, app)
		script(b, wire.ShowApp, wire.AppDetail{App: app, Back: 1, Names: []string{"PASSPHRASE"}})
		testbed.Write(t, b.home.AppManifests(), "shop.toml", text)
		for _, path := range []string{"/apps/shop", "/apps/shop/manifest"} {
			page := b.visit(200, path)
			testbed.Has(t, page, "only at the server's terminal")
			testbed.HasNot(t, page, "<button", "<textarea", "/plan")
		}
		testbed.Has(t, b.visit(422, "/apps/shop/manifest", "text", shop+"# mine", "base", digestOf(text)), "only at the")
		b.holds(text)
	}
}

func TestEdgesLongWorkGoesOnWithoutItsPage(t *testing.T) {
	b, release := newBed(t), make(chan struct{})
	script(b, wire.FindApp, wire.App{Name: "shop", Doing: "Building"})
	script(b, wire.DeployApp, func(string) any {
		<-release
		return wire.AppStep{Done: true, Said: "It is deployed.", Notes: []string{"Mind the step."}}
	})
	closed, closePage := context.WithCancel(t.Context())
	closePage()
	var addresses [maxUnderway]string
	var browsers sync.WaitGroup
	for i := range addresses {
		browsers.Go(func() {
			addresses[i] = b.send(httptest.NewRequestWithContext(closed, "POST", "/apps/shop/deploy", nil)).Header().Get("Location")
		})
	}
	browsers.Wait()
	testbed.Has(t, b.visit(200, addresses[0]), "<progress")
	testbed.Has(t, b.visit(200, "/progress?app=shop"), `"busy":true`, "Building")
	testbed.Has(t, b.visit(400, "/apps/shop/deploy", "ref", "main"), "changes are under way")

	close(release)
	testbed.Await(t, "the work has ended", func() bool { return strings.Contains(b.visit(200, addresses[0]), "Mind the step.") })
	script(b, wire.AppSecret, wire.AppStep{Said: "It is saved."})
	for range keptWorks {
		page := b.outcome("/apps/shop/secret", "key", "PASSPHRASE", "value", "quince")
		testbed.Has(t, page, "It is saved.")
		testbed.HasNot(t, page, "quince")
	}
}
