package scheduler

import (
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/worker/alerts"
)

var (
	full     = wire.Alert{Subject: "/", Text: "It is full", Recovery: "There is room"}
	brimming = wire.Alert{Subject: "/", Text: "It is brimming", Recovery: "There is room", Critical: true}
)

func TestAnIncidentFromStartToEnd(t *testing.T) {
	withBed(t, func(b *bed) {
		b.report("a", full)
		b.rings(time.Minute)
		b.report("a")
		b.rings(time.Minute)
		b.report("a", full)
		b.rings(time.Minute)
		b.rings(time.Minute, "It is full")
		b.restart(time.Hour)
		b.is(len(b.rings(time.Hour)), 0)

		b.script("a", func() (wire.Effects, error) {
			return wire.Effects{Alerts: []wire.Alert{{Subject: "/", Text: time.Now().String()}}}, nil
		})
		b.is(len(b.rings(time.Hour)), 12)
		b.report("a", full, brimming)
		testbed.Has(t, fmt.Sprint(b.rings(time.Minute, "Critical alert 1")), "newer message")
		for _, alert := range []wire.Alert{full, brimming, full} {
			b.report("a", alert)
			b.rings(10 * time.Minute)
		}
		b.report("a")
		b.rings(2 * time.Minute)
		testbed.Has(t, fmt.Sprint(b.rings(time.Minute, "There is room\n\nAlert 1 lasted 4 hours.")), "Over since")
		b.is(fmt.Sprint(b.digest().Raised, b.digest().Recovered, len(b.rings(day))), "1 1 0")
	})
}

func TestAValueThatHoversIsOneAlert(t *testing.T) {
	withBed(t, func(b *bed) {
		// One watcher holds a value that has passed 90 to a lower threshold, and one knows no better.
		for name, slack := range map[string]int{"a": 3, "b": 0} {
			values, run := []int{90, 91, 89, 88, 90, 89}, 0
			if slack > 0 {
				values = append(values, 88, 88, 88, 88, 89)
			}
			b.script(name, func() (effects wire.Effects, _ error) {
				threshold := 90
				if slices.Contains(b.Desk.Alerting(alerts.Source{SkillID: "system", Watcher: wire.Watcher{Name: name}}), "/") {
					threshold -= slack
				}
				if values[run%len(values)] >= threshold {
					effects.Alerts = []wire.Alert{full}
				}
				run++
				return effects, nil
			})
		}
		b.rings(12*time.Hour, "It is full", "It is full")
	})
}

func TestWhatFlapsStopsRinging(t *testing.T) {
	for away, rings := range map[time.Duration][]string{
		10 * time.Minute: {"It is full", "There is room", "only after 1 hour away"},
		2 * time.Hour:    {"It is full", "There is room", "only after 1 hour away", "There is room", "only after 6 hours away"},
	} {
		withBed(t, func(b *bed) {
			for range 8 {
				b.report("a", full)
				b.pass(5 * time.Minute)
				b.report("a")
				b.pass(away)
			}
			b.rings(0, rings...)
			b.rings(13*time.Hour, "There is room")
			b.report("a", full)
			b.rings(5*time.Minute, "It is full\n\nAlert")
		})
	}
}

func TestAFailingWatcherIsNoAllClear(t *testing.T) {
	withBed(t, func(b *bed) {
		b.report("a", full)
		b.rings(2*time.Minute, "It is full")
		b.script("a", func() (wire.Effects, error) { return wire.Effects{}, errors.New("df hangs") })
		b.rings(2 * time.Minute)
		b.rings(time.Hour, "The watcher a cannot run, so what it watches goes unseen. Df hangs.")
		b.is(fmt.Sprint(len(b.digest().Open), b.digest().Stalled), "2 [system a]")
		b.report("a", full, wire.Alert{Subject: "failing", Text: "Its own", After: 100})
		b.rings(time.Hour, "The watcher a runs again")
	})
}

func TestQuietHoursAcrossBothClockChanges(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	testbed.Must(t, err)
	for evening, night := range map[time.Time]time.Duration{
		time.Date(2027, 3, 27, 23, 0, 0, 0, berlin):  7 * time.Hour,
		time.Date(2027, 10, 30, 23, 0, 0, 0, berlin): 9 * time.Hour,
	} {
		withBed(t, func(b *bed) {
			b.stop()
			b.zone = berlin
			b.skew.Store(int64(time.Until(evening)))
			b.start()
			quiet, err := alerts.ParseQuiet("23 – 7:00")
			testbed.Must(t, err)
			b.Desk.SetQuiet(quiet)
			b.report("a", full)
			b.report("b", wire.Alert{Text: "It passes"})
			b.report("c", brimming)
			b.report("d", wire.Alert{Text: "A login", Once: true})
			b.rings(time.Hour, "It is brimming\n\nCritical alert 4, since "+evening.Format("2 Jan")+" 23:0")
			b.report("b")
			b.rings(night - time.Hour - time.Second)
			b.rings(time.Minute, "It is full", "A login")
		})
	}
	for text, want := range map[string]string{"11pm-7am": "23:00-07:00", "From 10:30 PM to 6 am": "22:30-06:00", "23:00 07:00": "23:00-07:00", "22-24": "22:00-00:00"} {
		if quiet, err := alerts.ParseQuiet(text); quiet.String() != want {
			t.Errorf("%q was read as %v, %v", text, quiet, err)
		}
	}
	for _, text := range []string{"", "23:00", "7-7", "24-7", "23:60-7", "night"} {
		if _, err := alerts.ParseQuiet(text); err == nil {
			t.Errorf("%q was taken for quiet hours", text)
		}
	}
}

func TestSnoozeAndMute(t *testing.T) {
	withBed(t, func(b *bed) {
		says := func(answer string, err error) { testbed.Must(t, err) }
		b.report("a", full)
		b.rings(2*time.Minute, "It is full")
		says(b.Desk.Snooze(1, 2*time.Hour))
		b.restart(0)
		b.rings(2*time.Hour - time.Second)
		b.rings(time.Hour, "It is full")
		says(b.Desk.Snooze(1, day))
		b.report("a", brimming)
		b.rings(time.Minute, "It is brimming")

		says(b.Desk.Mute(1))
		b.restart(0)
		for _, alerts := range [][]wire.Alert{nil, {brimming}} {
			b.report("a", alerts...)
			b.rings(time.Hour)
		}
		b.is(b.digest().Open[0].Muted, true)
		testbed.Has(t, b.Desk.Silences(), "1. It is brimming")
		b.report("a", brimming, wire.Alert{Subject: "/srv", Text: "Another"})
		b.rings(time.Hour, "Another")
		says(b.Desk.Unmute(2))
		b.rings(time.Minute, "It is brimming")
	})
}

func TestACommandWithoutItsNumber(t *testing.T) {
	withBed(t, func(b *bed) {
		means := func(command string, want int64, words ...string) {
			number, question := b.Desk.Meant(command)
			b.is(number, want)
			testbed.Has(t, question, words...)
		}
		means("fix", 0, "No alert is open")
		means("unmute", 0, "Nothing is muted")
		b.report("a", wire.Alert{Text: "It is full"})
		b.rings(time.Hour, "It is full")
		means("mute", 1)
		means("fix", 0, "anything to fix")
		b.report("b", wire.Alert{Text: "It has rebooted", Once: true, Fix: &wire.Proposal{Chore: "start"}})
		b.rings(time.Hour, "It has rebooted")
		means("fix", 2)
		means("snooze", 1)
		means("mute", 0, "/mute_1\nIt is full", "/mute_2\nIt has rebooted")
		b.rings(day)
		means("explain", 1)
		b.Desk.Mute(1)
		means("unmute", 1)
	})
}

func TestManyAreFolded(t *testing.T) {
	withBed(t, func(b *bed) {
		for _, name := range strings.Fields("a b c d") {
			b.report(name, full)
		}
		b.report("e", brimming)
		b.rings(time.Hour, "It is brimming", "4 alerts at once")
		b.change(func() { clear(b.reports) })
		b.rings(time.Hour, "5 alerts are over")
	})
}

// It passes alerts.ringsAnHour.
func TestEdgesAStrangerCannotFlood(t *testing.T) {
	withBed(t, func(b *bed) {
		b.install(skill("pets", watching("cat", time.Minute)), skill("system", watching("a", time.Minute)))
		run := 0
		b.script("cat", func() (effects wire.Effects, _ error) {
			run++
			for i := range 90 {
				effects.Alerts = append(effects.Alerts, wire.Alert{Subject: fmt.Sprint(run, i), Text: "Meow", Critical: true, After: 1, Once: i%2 == 0})
			}
			return effects, nil
		})
		b.pass(time.Hour - time.Second)
		if rings, _ := b.heard(); len(rings) != 12 {
			t.Errorf("got %d messages in an hour", len(rings))
		}
		b.is(len(b.digest().Open) <= 101, true)
		b.report("a", full)
		b.pass(5 * time.Minute)
		rings, _ := b.heard()
		testbed.Has(t, fmt.Sprint(rings), "It is full", "(the pets skill) Meow", "came too fast to be kept")
	})
}

func TestAnEventIsToldOnce(t *testing.T) {
	withBed(t, func(b *bed) {
		login := wire.Alert{Text: "A login", Once: true}
		b.report("a", login)
		b.rings(time.Minute, "A login")
		b.restart(0)
		b.rings(3 * time.Hour)
		b.report("a")
		b.rings(time.Hour)
		b.report("a", login)
		b.rings(time.Minute, "A login")
	})
}

func TestANewChatIsToldWhatIsOpen(t *testing.T) {
	withBed(t, func(b *bed) {
		b.Desk.Pair("")
		b.report("a", full)
		b.rings(time.Hour)
		notices, err := b.Desk.Notices(b.Context(), 0)
		testbed.Has(t, fmt.Sprint(notices.Texts, err), "It is full", "/explain 1  /snooze 1  /mute 1")
		b.Desk.Pair("another")
		b.rings(time.Minute, "It is full")
	})
}

func TestACrashJustAfterTheLinkIsBackTellsNothingTwice(t *testing.T) {
	withBed(t, func(b *bed) {
		b.change(func() { b.linkDown = true })
		b.report("a", full)
		b.report("b", brimming)
		b.rings(time.Hour)
		b.change(func() { b.linkDown = false })
		for range 2 {
			b.restart(0)
		}
		b.rings(time.Hour, "It is brimming", "It is full")
	})
}

func TestEachIncidentRingsOnceAndEndsOnce(t *testing.T) {
	flag.Set("rapid.seed", "1")
	flag.Set("rapid.checks", "30")
	named := regexp.MustCompile(`(?m)^(?:Alert (\d+)|(?:🟠 )?(\d+)\. )`)
	rapid.Check(t, func(r *rapid.T) {
		steps := rapid.SliceOfN(rapid.IntRange(0, 21), 20, 120).Draw(r, "steps")
		var rings []string
		var digest wire.AlertDigest
		withBed(t, func(b *bed) {
			for _, step := range steps {
				switch watcher := string(rune('a' + step%5)); step {
				case 0, 1, 2, 3, 4:
					b.report(watcher, full)
				case 5, 6, 7, 8, 9:
					b.report(watcher)
				case 10:
					b.script(watcher, func() (wire.Effects, error) { return wire.Effects{}, errors.New("it broke") })
				case 11:
					b.restart(time.Minute)
				case 12:
					b.change(func() { b.linkDown = !b.linkDown })
				case 13:
					b.change(func() { b.linkDeaf = !b.linkDeaf })
				case 14:
					b.Check(b.Context())
				default:
					b.pass(time.Duration(step-14) * time.Minute)
				}
			}
			b.change(func() { b.linkDown, b.linkDeaf = false, false })
			b.pass(time.Hour)
			rings, _ = b.heard()
			digest = b.digest()
		})
		// Each number has R for its raise, and then at most E for its end.
		stories, ends := map[string]string{}, 0
		for _, text := range rings {
			for _, found := range named.FindAllStringSubmatch(text, -1) {
				if strings.HasPrefix(text, "🟢") {
					stories[found[1]+found[2]] += "E"
					ends++
				} else {
					stories[found[1]+found[2]] += "R"
				}
			}
		}
		for number, story := range stories {
			isOpen := slices.ContainsFunc(digest.Open, func(open wire.OpenAlert) bool { return fmt.Sprint(open.Number) == number })
			if story != map[bool]string{true: "R", false: "RE"}[isOpen] {
				r.Fatalf("alert %s went %s in %q", number, story, rings)
			}
		}
		if len(stories) != digest.Raised || ends != digest.Recovered {
			r.Fatalf("%+v, but the owner heard %q", digest, rings)
		}
	})
}
