package warden

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/warden/state"
)

func TestFromTheOwnersWordsToARunByTheClock(t *testing.T) {
	h := newHouse(t)
	model := testbed.NewModel(func(request testbed.ModelRequest) map[string]any {
		role, content := request.Last()
		if name, script, _ := strings.Cut(strings.Split(content, "\n")[0], ": "); role == "user" {
			return testbed.Calls("new-chore", fmt.Sprintf(`{"name":%q,"summary":"Obey the logs","script":%q,"touches":[%q],"schedule":"every Sunday at 3"}`,
				name, "cd "+h.Folder+"/"+name+"\n"+script, h.Folder+"/"+name))
		}
		return testbed.Says(content)
	})
	defer model.Close()
	h.Run("", "key", "--url", model.URL, "--model", "scripted")
	for _, name := range []string{"alone", "asking", "early", "failing", "declined"} {
		testbed.Write(t, h.Folder, name+"/old", "old")
	}

	said := h.Chat("early: rm old", "save", "cancel")
	testbed.Has(t, said, "set a PIN", "/chores on early yellow")
	testbed.HasNot(t, said, "[1] Run by itself")
	h.Run("1234\n", "pin")
	testbed.Has(t, h.Chat("failing: false", "save", "cancel"), "did not go well", "[1] Ask me each time")
	testbed.Has(t, h.Chat("declined: systemctl restart nginx"), "does not work in a cage", "with no header")
	testbed.Has(t, h.Chat("declined: rm old", "no"), "Nothing was changed")
	if _, err := os.Stat(h.Home.Mine() + "/declined.sh"); err == nil {
		t.Error("a chore was written without a yes")
	}
	// A plain yes is the mildest choice.
	testbed.Has(t, h.Chat("asking: rm old", "yes", "yes"), "asking is red and on")

	h.start(func(s *state.State) { s.Prod.On = true })
	said = h.Chat("alone: rm old", "save", "run by itself", "4321", "run by itself", "1234")
	testbed.Has(t, said, "Save the new chore alone?", "> rm old", "removed 1 file",
		"It is due every Sunday at 03:00, next on Sun ", "alone is saved, red and off", "not the PIN", "alone is yellow and on")
	testbed.Await(t, "the clock knows of it", func() bool { return !h.saved().Timetable["alone"].IsZero() })
	if !h.hasOld("alone") {
		t.Fatal("it ran before it was due")
	}

	h.start(func(s *state.State) {
		for _, name := range []string{"alone", "asking", "early"} {
			s.Timetable[name] = time.Now().AddDate(0, 0, -8)
		}
	})
	said = ""
	testbed.Await(t, "one has run, and one has asked", func() bool {
		said += h.Chat()
		return strings.Contains(said, "alone, is done") && strings.Contains(said, "Run asking?")
	})
	if h.hasOld("alone") || !h.hasOld("asking") || !h.hasOld("early") {
		t.Errorf("the wrong ones ran:\n%s", said)
	}
}
