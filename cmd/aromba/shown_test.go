package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"aromba/internal/release"
	"aromba/internal/testbed"
	"aromba/internal/testbed/shown"
	"aromba/manifests"
)

// unlisted are the words after a slash that /help does not have.
var unlisted = strings.Fields(`fix explain snooze mute unmute   start servers pin   newbot setprivacy   command
	boot data dev etc home media opt proc root snap srv sys tmp usr v1 var`)

func TestTheManualsChatCommandsExist(t *testing.T) {
	t.Parallel()
	help := "\n" + testbed.New(t).Start().Chat("/help")
	typed := regexp.MustCompile(`(?m)^(?:> )?/([a-z][a-z0-9]*)(?:[_@]\w+)?(?: |$)`)
	for _, sample := range shown.Manual(t) {
		for _, found := range typed.FindAllStringSubmatch(sample.Text, -1) {
			if name := found[1]; !strings.Contains(help, "\n/"+name+" ") && !slices.Contains(unlisted, name) {
				t.Errorf("%s shows /%s, which the chat does not have", sample.Where, name)
			}
		}
	}
}

// A block that names its file is part of the guide to skills, which is followed step by step.
func TestTheManualsManifestsAndChoresParse(t *testing.T) {
	for _, sample := range shown.Manual(t) {
		var err error
		switch text := []byte(sample.Text); {
		case strings.HasPrefix(sample.Text, "#!") && strings.Contains(sample.Text, "\n# name:"):
			_, err = manifests.ParseChore(text)
		case strings.HasPrefix(sample.Text, "#!"):
			_, err = manifests.ParseScript("shown", text)
		case strings.HasPrefix(sample.Where, "SECURITY.md"): // the policy, which is written there from its tables
		case sample.Language != "toml" || sample.Use != "":
		case strings.Contains(sample.Text, "\nversion = "):
			_, err = manifests.ParseSkill(text)
		case strings.HasPrefix(sample.Text, "[voice."):
			err = toml.NewDecoder(strings.NewReader(sample.Text)).DisallowUnknownFields().Decode(&struct{ Voice release.Voice }{})
		case strings.HasPrefix(sample.Text, "["):
			_, err = manifests.ParseApp([]byte("name = 'shop'\nworkdir = '/srv/shop'\ndomains = ['shop.example.com']\ncommand = 'serve'\n" + sample.Text))
		default:
			_, err = manifests.ParseApp(text)
		}
		if err != nil {
			t.Errorf("%s: %v", sample.Where, err)
		}
	}
}
