//go:build system

package main

import (
	"strings"
	"testing"

	"aromba/internal/testbed"
)

// All of this happens on probation, which holds no app back.
func TestSystemAppsFromTheChat(t *testing.T) {
	t.Parallel()
	host := bootAppHost(t)
	host.writeTelling("/srv/shop/one", "one")
	host.writeTelling("/srv/shop/two", "two")
	shop := func(word string) string {
		return "workdir = '/srv/shop'\ndomains = ['shop.test']\nhealth = '/healthz'\ncommand = 'cd " + word + " && exec python3 server.py'\n"
	}
	host.Run("quince-1234\n", "aromba", "app", "secret", "shop", "PASSPHRASE")
	host.mustApply("shop", shop("one"))
	phone := testbed.NewPhone(t, "").PairBooted(host.Booted)
	phone.Ask("/apps", "shop is running at http://shop.test")
	testbed.Has(t, phone.Ask("/apps shop", "Last lines").Text, "starting one with [redacted]", "apply")

	before := host.Shell("pgrep -u app-shop python3")
	card := phone.Ask("/apps shop restart", "Restart the app shop?")
	if host.Shell("pgrep -u app-shop python3") != before {
		t.Error("it was restarted before the tap")
	}
	phone.Press(card, "Restart")
	if phone.After(card, "shop is running version 1"); host.Shell("pgrep -u app-shop python3") == before {
		t.Error("it was not restarted")
	}

	// A yes is for the manifest that the card showed.
	host.Write("/etc/aromba/apps/shop.toml", "name = 'shop'\n"+shop("two"))
	card = phone.Ask("/apps shop apply", "+command = 'cd two")
	host.Write("/etc/aromba/apps/shop.toml", "name = 'shop'\n"+shop("two")+"env.MORE = 'unseen'\n")
	phone.Press(card, "Apply")
	phone.After(card, "has changed since you saw it")
	host.serves("http://shop.test", "200 one")
	card = phone.Ask("/apps shop apply", "unseen")
	phone.Press(card, "Apply")
	phone.After(card, "shop is running version 2")
	host.serves("http://shop.test", "200 two")

	host.Chat("/check") // a site that was never up raises no alert
	host.Shell("echo crashes > /srv/shop/two/word; pkill -u app-shop python3")
	testbed.Await(t, "the watcher has seen it twice", func() bool {
		host.Chat("/check")
		for _, message := range phone.FromBot() {
			if card = message; ringing.MatchString(message.Text) && strings.Contains(message.Text, "The app shop is failing") {
				return true
			}
		}
		return false
	})
	open := host.Chat("/check", "/check", "/check", "/check")
	testbed.HasNot(t, open, "The site shop.test", "App shop (web)")
	phone.Press(card, "Fix")
	card = phone.After(card, "Roll the app shop back from version 2 to version 1?")
	phone.Press(card, "Roll back")
	phone.After(card, "shop is running version 1")
	host.serves("http://shop.test", "200 one")

	testbed.Has(t, host.Shell("aromba app history shop; aromba log; aromba receipt"), "telegram", "app.rollback", "rollback of shop")
	for _, message := range phone.FromBot() {
		t.Log(message)
		testbed.HasNot(t, message.Text, "quince")
	}
}
