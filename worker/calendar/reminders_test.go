package calendar

import (
	"errors"
	"strings"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

// granted is what a wish makes of a reminder, without the store.
func (b *bed) granted(item Reminder, words string) (Reminder, string) {
	item, err := b.grant(WishIn(words), item, b.Now())
	if item.Number = 1; err != nil {
		return item, err.Error()
	}
	return item, item.Describe(b.Now())
}

func TestTheWordsForAReminder(t *testing.T) {
	b := newBed(t)
	for words, want := range map[string]string{
		"remind me Friday at 9 to renew the domain":   "Fri 8 Jan 2027 09:00 to renew the domain",
		"Please remind me to call Bob tomorrow, 5 PM": "Thu 7 Jan 2027 17:00 to call Bob",
		"me tomorrow to call Bob at 5pm":              "Thu 7 Jan 2027 17:00 to call Bob",
		"to pay on Friday.":                           "Fri 8 Jan 2027 09:00 to pay",
		"wednesday 9:00 x":                            "Wed 13 Jan 2027 09:00 to x",
		"wed 13:00 x":                                 "Wed 6 Jan 2027 13:00 to x",
		"next Wednesday at noon x":                    "Wed 13 Jan 2027 12:00 to x",
		"at 11 x":                                     "Thu 7 Jan 2027 11:00 to x",
		"tonight at 8 x":                              "Wed 6 Jan 2027 20:00 to x",
		"tomorrow morning x":                          "Thu 7 Jan 2027 09:00 to x",
		"in half an hour x":                           "Wed 6 Jan 2027 12:30 to x",
		"in 2 weeks x":                                "Wed 20 Jan 2027 09:00 to x",
		"on the 3rd of January x":                     "Mon 3 Jan 2028 09:00 to x",
		"March 3rd, 2029 at 7.15 x":                   "Sat 3 Mar 2029 07:15 to x",
		"29 feb x":                                    "Tue 29 Feb 2028 09:00 to x",
		"2027-02-01T08:30 x":                          "Mon 1 Feb 2027 08:30 to x",
		"friday 8:00 read the report daily":           "Fri 8 Jan 2027 08:00 to read the report daily",
		"friday 8:00 pay for March 3":                 "Fri 8 Jan 2027 08:00 to pay for March 3",
		"every Monday at 8 to check":                  "every week from Mon 11 Jan 2027 08:00 to check",
		"to check every day at 8":                     "every day from Thu 7 Jan 2027 08:00 to check",
		"every 2 weeks from 1 Jan 2027 x":             "every 2 weeks from Fri 15 Jan 2027 09:00 to x",
		"tomorrow at 5 p.m. to x":                     "Thu 7 Jan 2027 17:00 to x",
		"tomorrow to x around 5pm please":             "Thu 7 Jan 2027 17:00 to x",
		"tomorrow at ten x":                           "Thu 7 Jan 2027 10:00 to x",
		"at 3 in the afternoon x":                     "Wed 6 Jan 2027 15:00 to x",
		"tonight at 12 x":                             "Thu 7 Jan 2027 00:00 to x",
		"friday at midnight x":                        "Sat 9 Jan 2027 00:00 to x",
		"at 2 at night x":                             "Thu 7 Jan 2027 02:00 to x",
		"in 1 hour 30 minutes to x":                   "Wed 6 Jan 2027 13:30 to x",
		"in an hour and a half to x":                  "Wed 6 Jan 2027 13:30 to x",
		"to x by Friday the 15th":                     "Fri 15 Jan 2027 09:00 to x",
		"on Saturdays x":                              "every week from Sat 9 Jan 2027 09:00 to x",
		"every evening at 8 x":                        "every day from Wed 6 Jan 2027 20:00 to x",
		"the 1st of every month x":                    "every month from Mon 1 Feb 2027 09:00 to x",
		"every month on the 31st x":                   "every month from Sun 31 Jan 2027 09:00 to x",
	} {
		item, got := b.granted(Reminder{}, words)
		if _, again := b.granted(Reminder{}, got); got != want || again != want {
			t.Errorf("%s: got %s, and from that %s; %+v", words, got, again, item)
		}
	}
	for words, why := range map[string]string{
		"": "no time", "me how to restart nginx": "no time", "friday": "what to remind", "friday at 25 x": "not a time of day", "today at 9 x": "is past",
		"1/2/2028 x": "two ways", "30 feb x": "no such date", "2027-13-01 x": "no such date", "every monday and friday x": "no time", "tomorrow 9 to x": "no time",
		"friday every hour x": "no time", "at 9 next week x": "no time", "friday " + strings.Repeat("x", 201): "200 characters",
		"at 3 x": "03:00 or 15:00", "friday at 4:30 x": "04:30 or 16:30", "friday at 9 UTC x": "no time", "friday at half past 3 x": "no time", "friday 14:00-15:00 x": "no time",
		"every day except sunday x": "no time", "the 15th of next month x": "no time", "to x every other monday": "no time", "to x every monday and thursday": "no time",
		"to x the day before 8 Jan": "no time", "to x first monday of every month": "no time", "to call at 5pm about x tomorrow": "no time",
	} {
		if _, got := b.granted(Reminder{}, words); !strings.Contains(got, why) {
			t.Errorf("%s: got %s", words, got)
		}
	}
}

func TestWordsThatDependOnTheHourOrTheMonth(t *testing.T) {
	b := newBed(t)
	b.set("2027-01-31 00:30")
	same(t, b.wish(0, "tonight at 2 x"), "Sun 31 Jan 2027 02:00 to x")
	same(t, b.wish(0, "in 1 month x"), "Sun 28 Feb 2027 09:00 to x")
}

func TestANewTimeLeavesASeriesItsDays(t *testing.T) {
	b := newBed(t)
	b.wish(0, "every wednesday 14:00 x")
	same(t, b.wish(1, "10:00"), "every week from Wed 13 Jan 2027 10:00 to x")
	b.wish(0, "every month on the 31st rent")
	b.at("2027-02-01 12:00")
	b.wish(2, "10:00")
	testbed.Has(t, b.agendaOf("31 mar"), "10:00 rent")
}

func TestAChangeKeepsWhatItLeavesOut(t *testing.T) {
	b := newBed(t)
	item, _ := b.granted(Reminder{}, "15 Jan at 10 to renew")
	for _, step := range [][2]string{
		{"to 14:30", "Fri 15 Jan 2027 14:30 to renew"}, {"monday", "Mon 11 Jan 2027 14:30 to renew"}, {"pay the bill", "Mon 11 Jan 2027 14:30 to pay the bill"},
		{"weekly", "every week from Mon 11 Jan 2027 14:30 to pay the bill"}, {"tuesday", "every week from Tue 12 Jan 2027 14:30 to pay the bill"},
		{"once", "Tue 12 Jan 2027 14:30 to pay the bill"},
	} {
		var got string
		item, got = b.granted(item, step[0])
		same(t, got, step[1])
	}
}

// at sets the clock, and returns the first line of each reminder that is sent then.
func (b *bed) at(wall string) string {
	if wall != "" {
		b.set(wall)
	}
	b.ring(b.t.Context())
	first, _, _ := strings.Cut(b.heard(), ":\n")
	return first
}

func TestAReminderIsSentOnce(t *testing.T) {
	b := newBed(t)
	b.wish(0, "friday at 9 renew")
	same(t, b.at("2027-01-08 08:59"), "")
	if b.now = b.now.Add(40 * time.Second); b.ring(t.Context()) != 20*time.Second {
		t.Error("it does not wake when the reminder is due")
	}

	// Neither a freeze nor the switch loses it, and nor does a restart before anyone has looked.
	b.halted = errors.New("frozen")
	same(t, b.at("2027-01-08 09:00"), "")
	b.halted, b.isOff = nil, true
	same(t, b.at("2027-01-08 09:01"), "")
	b.isOff = false
	b.ring(t.Context())
	b.restart()
	same(t, b.at(""), "Reminder 1, for Fri 8 Jan 2027 09:00")

	b.restart()
	same(t, b.at("2027-01-08 08:00")+b.at("2027-01-08 09:00"), "")
	b.moveTo("America/New_York")
	same(t, b.at("2027-01-08 09:00"), "")
	if b.ring(t.Context()) != 0 {
		t.Error("it stays awake with nothing to send")
	}
	same(t, b.wish(1, "in 5 minutes"), "Fri 8 Jan 2027 09:05 to renew")
	same(t, b.at("2027-01-08 09:05"), "Reminder 1, for Fri 8 Jan 2027 09:05")
}

func TestAMessageThatComesAgainSetsNoSecondReminder(t *testing.T) {
	b := newBed(t)
	for _, c := range []struct {
		message int64
		words   string
		number  int
	}{{7, "in 1 hour to look", 1}, {7, "in 1 hour to look", 1}, {7, "in 2 hours to look", 2}, {8, "in 1 hour to look", 3}} {
		b.now = b.now.Add(time.Minute)
		b.restart()
		if _, set, err := b.Remind(wire.WithCause(t.Context(), c.message), 0, new(WishIn(c.words)), nil); err != nil || set.Number != c.number {
			t.Errorf("%+v set reminder %d: %v", c, set.Number, err)
		}
	}
}

func TestARepeatAcrossClockChanges(t *testing.T) {
	b := newBed(t)
	b.set("2027-03-26 12:00")
	b.wish(0, "every day at 02:30 look")
	through := func(from string, hours int) (sent []string) {
		b.set(from)
		for range 2 * hours {
			if b.now = b.now.Add(30 * time.Minute); b.at("") != "" {
				sent = append(sent, b.Now().Format("2 15:04 MST"))
			}
		}
		return sent
	}
	same(t, strings.Join(through("2027-03-27 00:00", 52), ", "), "27 02:30 CET, 28 03:30 CEST, 29 02:30 CEST")
	same(t, b.at("2027-10-30 12:00"), "Reminder 1, for Sat 30 Oct 2027 02:30") // one for all that were missed
	same(t, strings.Join(through("2027-10-31 00:00", 6), ", "), "31 02:30 CEST")

	// A clock that was years ahead for a moment.
	b.at("2090-01-01 00:00")
	same(t, b.at("2027-10-31 12:00"), "")
	same(t, b.at("2027-11-01 02:30"), "Reminder 1, for Mon 1 Nov 2027 02:30")
}

func TestRepeatsAndTheirDays(t *testing.T) {
	b := newBed(t)
	b.wish(0, "every month on the 31st rent")
	testbed.Has(t, b.agendaOf("1 feb to 1 apr"), "Sun 28 Feb 2027\n09:00 rent (reminder 1)", "Wed 31 Mar 2027")
	b.set("2027-01-08 12:00")
	same(t, b.wish(0, "every weekday at 8 stand up"), "every weekday from Mon 11 Jan 2027 08:00 to stand up")
	same(t, b.agendaOf("saturday to sunday"), "Nothing from Sat 9 Jan 2027 to Sun 10 Jan 2027.")
}

func TestEdgesRemindersAreBounded(t *testing.T) {
	b := newBed(t)
	b.wish(0, "friday x")
	for range maxReminders - 1 {
		b.own.Items = append(b.own.Items, b.own.Items[0])
	}
	testbed.Has(t, b.wish(0, "friday one more"), "room for 200")
	testbed.Has(t, b.wish(7, "friday"), "no reminder 7")
	b.at("2027-02-01 12:00")
	same(t, b.wish(0, "friday one more"), "Fri 5 Feb 2027 09:00 to one more")
}

func FuzzWish(f *testing.F) {
	for _, seed := range []string{"me every 2 weeks from Fri 8 Jan 2027 at 9pm to x", "x , in half an hour", "on the 31st weekly x", "every weekday 1.2. x"} {
		f.Add(seed)
	}
	now := time.Date(2027, 1, 6, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, words string) {
		span(DaysIn(words), now)
		c := Calendar{Parts: Parts{Redactor: noSecrets}}
		if item, err := c.grant(WishIn(words), Reminder{}, now); err == nil {
			if next, _ := item.next(now); next.Before(now) && !next.IsZero() || item.Title == "" {
				t.Errorf("got %+v", item)
			}
		}
	})
}
