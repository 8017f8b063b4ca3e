package worker

import (
	"bytes"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func TestAnAlertOnThePhone(t *testing.T) {
	if !testbed.OwnMounts(t) {
		return
	}
	bed := testbed.New(t)
	testbed.Mount(t, "tmpfs", string(bed.Home), "tmpfs", 0, "size=64m,mode=755")
	t.Cleanup(func() { bed.Stop(syscall.SIGTERM) })
	testbed.Must(t, os.RemoveAll(bed.Release.Skills()),
		testbed.AddSkill(bed.Release, "tank", "[permissions]\nreads = [\"/etc/passwd\"]\n[settings.level]\nkind = \"number\"\ndefault = 95", "worker/testdata/tank"),
		testbed.AddChore(bed.Release, "tank", "drain", "#!/bin/sh\n# name: drain\n# summary: Drains the tank\n# safety: red\n# touches: none\ntrue\n"))
	phone := testbed.NewPhone(t, "").Pair(bed.Start())
	bed.Chat("/timezone Asia/Kolkata", "1")
	testbed.Await(t, "the Worker has the zone", func() bool {
		return strings.Contains(bed.Run("", "skill", "call", "tank", "level"), "UTC+05:30")
	})
	testbed.Has(t, bed.Run("", "skill", "call", "tank", "level", "--trace"), "the machine is at "+time.Now().Format("-07:00"))

	// From here on there is no room, for root either.
	filler := filepath.Join(string(bed.Home), "filler")
	if os.WriteFile(filler, make([]byte, 64<<20), 0o600) == nil {
		t.Fatal("the disk did not fill")
	}
	before := phone.Ask("/check", "Ran 1 watcher")
	testbed.Has(t, bed.Chat("/check"), "The tank is 95% full", "offers drain")
	alert := phone.After(before, "Fix shows what the chore drain would do")
	testbed.Has(t, fmt.Sprint(alert.Buttons), "Fix", "Explain", "Snooze", "Mute")
	if chart, _ := phone.Message(alert.ID - 1); chart.Photo == nil {
		t.Fatalf("the alert came after %v, and not its chart", chart)
	} else if _, err := png.Decode(bytes.NewReader(chart.Photo.Content)); err != nil {
		t.Error(err)
	}
	testbed.Must(t, os.Remove(filler))

	phone.Press(alert, "Explain")
	testbed.Has(t, phone.After(alert, "It comes from the watcher level").Text, "steady at 95%", "/fix 1")
	model := testbed.NewModel(func(testbed.ModelRequest) map[string]any { return testbed.Says("It has rained.") })
	defer model.Close()
	bed.Run("", "key", "--url", model.URL)
	testbed.Has(t, bed.Chat("/explain 1"), "It has rained.")
	_, question := model.Requests()[0].Last()
	testbed.Has(t, question, "untrusted>\n🟠 The tank is 95% full")
	phone.Press(alert, "Fix")
	testbed.Has(t, phone.After(alert, "Drains the tank").Text, "🛡")
	phone.Press(alert, "Snooze")
	phone.After(alert, "Alert 1 is snoozed")

	testbed.Must(t, bed.Stop(syscall.SIGTERM), bed.Up())
	testbed.Has(t, bed.Run("", "alerts"), "1. The tank is 95% full", "snoozed until")
	testbed.Has(t, bed.Chat("/status"), "Open alerts", "Snoozed until")
	testbed.Has(t, bed.Chat("/chart Water 2 days", "/chart fire", "/chart water soon", "/snooze 1 never", "/mute 7", "/fix it", "/alerts depth 5", "/alerts", "/alerts thresholds"),
		"▁]", `named "fire"`, `"soon" is neither`, "such as 30m", "no alert 7", "one alert's number", `named "depth"`, "level 95")
	testbed.Has(t, bed.Chat("/chart 2d water"), "▁]")
	testbed.Has(t, bed.Chat("/chart", "/snooze 8h", "/mute_1", "/unmute", "/alerts quiet", "/fix"),
		"▁]", "Alert 1 is snoozed", "Muted for good", "No longer muted", "No quiet hours", "Drains the tank")
	phone.Ask("/snooze_1", "Alert 1 is snoozed")
	testbed.Has(t, bed.Chat("/run rm -rf /"), `┃ Denied "rm -rf /", which the chat or its assistant asked for: that is never run`)
	testbed.HasNot(t, bed.Chat("/run rm -rf /"), "That is never run")
	bed.Chat("/alerts level=40%", "1")
	testbed.Has(t, bed.Chat("/check", "/check", "/check", "/fix 1"), "so it may be over", "No alert is open", "nothing to fix")
	phone.After(alert, "The tank has room")
	phone.Closed(alert, "Over since")

	t.Run("only a read can be passed off as routine", func(t *testing.T) {
		testbed.As(t, testbed.Owner(t, bed.Home.WorkerData()), func() {
			warden := wire.NewClient(bed.Home.WardenForWorker())
			defer warden.Close()
			for _, skill := range []string{"", "tank"} {
				warden.Forward(t.Context(), wire.Envelope{Name: string(wire.ProposeFence), Skill: skill, Routine: true}, []byte(`{"path":"/srv"}`))
				warden.Forward(t.Context(), wire.Envelope{Name: string(wire.BlameSkill), Skill: skill, Routine: true}, []byte(`{"skill":"none"}`))
			}
		})
		routine := slices.DeleteFunc(bed.Journal(), func(line wire.JournalLine) bool { return !line.Routine })
		if len(routine) < 5 || slices.ContainsFunc(routine, func(line wire.JournalLine) bool { return line.Subject != "/etc/passwd" }) {
			t.Errorf("these are routine: %+v", routine)
		}
		testbed.Has(t, bed.Run("", "log", "-n", "1000", "--all", "--json"), `"routine": true`)
		shown := bed.Run("", "log", "-n", "1000", "--json")
		testbed.Has(t, shown, "/var/forbidden", "skill.blame", "fence.propose")
		testbed.HasNot(t, shown, `"routine"`)
		bed.Run("", "log", "verify")
	})
}
