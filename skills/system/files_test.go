package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"aromba/sdk"
	"aromba/sdk/abi"
	"aromba/sdk/sdktest"
)

func TestShowFolder(t *testing.T) {
	var machine sdktest.Machine
	machine.Folder("/etc/nginx",
		sdk.Entry{Name: "conf.d", Kind: "folder"},
		sdk.Entry{Name: "default", Kind: "link", Target: "../shop"},
		sdk.Entry{Name: "nginx.conf", Kind: "file", Bytes: 1447, Owner: "root", Mode: 0o644, Modified: time.Now().Add(-3 * day)},
		sdk.Entry{Name: "shop.key", Kind: "file", Closed: "secret"})
	answers(t, &machine, "/show nginx", `
/etc/nginx has 4 items
conf.d/
default → ../shop
nginx.conf, 1.5K, 3 days old (root, 644)
shop.key (secret)`)
}

func TestLongFoldersArePaged(t *testing.T) {
	var entries []sdk.Entry
	for i := range 60 {
		entries = append(entries, sdk.Entry{Name: fmt.Sprint("d", i+1), Kind: "folder"})
	}
	var machine sdktest.Machine
	machine.Folder("/etc", entries...)
	mentions(t, chat(t, &machine, "/show /etc"), "d50/\n\nMore from item 51: /show /etc 51")
	mentions(t, chat(t, &machine, "/show /etc 51"), "60 items\nd51/", "d60/")
}

func TestLongFilesArePaged(t *testing.T) {
	var machine sdktest.Machine
	machine.File("/etc/my app.conf", strings.Repeat(strings.Repeat("x", 99)+"\n", 80))
	mentions(t, chat(t, &machine, "/show /etc/my app.conf 101"), "lines 101 to 117", "More from line 118: /show /etc/my app.conf 118")
	same(t, "filter", lastRequest(&machine).Filter, sdk.Filter{Skip: 100, Head: usualFileLines})

	var got passage
	if _, err := machine.Tool("read", `{"path": "/etc/my app.conf", "lines": 80}`, &got); err != nil || len(got.Lines) != 80 || got.Next != 0 {
		t.Errorf("got %d lines, next %d, %v", len(got.Lines), got.Next, err)
	}
}

func TestSearch(t *testing.T) {
	var machine sdktest.Machine
	machine.Reply(abi.SearchRequest, "/etc/nginx", sdk.Found{Hidden: 1, Matches: []sdk.Match{
		{Path: "/etc/nginx/a", Line: 3, Text: "\tlisten 80;"},
		{Path: "/etc/nginx/a", Line: 9, Text: "\tlisten 8080;"},
		{Path: "/etc/nginx/b", Line: 2, Text: "listen 80;"},
	}}, "")
	for _, message := range []string{"/search listen 80 /etc/nginx", "/search /etc/nginx listen 80"} {
		answers(t, &machine, message, `
/etc/nginx/a
3: listen 80;
9: listen 8080;

/etc/nginx/b
2: listen 80;

Skipped 1 item, such as secrets and links that lead elsewhere.`)
		mentions(t, string(lastRequest(&machine).Arguments), `"contains":"listen 80"`)
	}

	machine.Reply(abi.SearchRequest, "/etc", sdk.Found{Partial: true}, "")
	mentions(t, chat(t, &machine, "/search /srv/shop"), `Nothing in /etc has "/srv/shop"`, "Not all was searched")
}
