package abilities

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/manifests"
)

func parsed(c newChore) (*manifests.Chore, error) {
	file, err := c.file()
	if err != nil {
		return nil, err
	}
	return manifests.ParseChore(file)
}

func scheduled(words string) (*manifests.Chore, error) {
	return parsed(newChore{Name: "tidy", Summary: "Tidies", Script: "true", Schedule: words})
}

func TestAScheduleInWordsIsSaidBackWithItsNextTime(t *testing.T) {
	saturday := time.Date(2027, 1, 2, 12, 10, 0, 0, time.UTC)
	for words, want := range map[string]string{
		"every Sunday at 3":                   "every Sunday at 03:00, Sun 3 03:00",
		" Sundays,  3 AM. ":                   "every Sunday at 03:00, Sun 3 03:00",
		"once a week on tues at noon":         "every Tuesday at 12:00, Tue 5 12:00",
		"daily at 4:30pm":                     "every day at 16:30, Sat 2 16:30",
		"4.30 p.m. every day":                 "every day at 16:30, Sat 2 16:30",
		"every day at 12am":                   "every day at 00:00, Sun 3 00:00",
		"every day at 6 and 18":               "every day at 06:00 and 18:00, Sat 2 18:00",
		"every night at 2":                    "every day at 02:00, Sun 3 02:00",
		"nightly at 11":                       "every day at 23:00, Sat 2 23:00",
		"Friday at 3 in the afternoon":        "every Friday at 15:00, Fri 8 15:00",
		"Friday evenings at 7 o’clock":        "every Friday at 19:00, Fri 8 19:00",
		"weekdays":                            "every Monday to Friday at 00:00, Mon 4 00:00",
		"weekends at midnight":                "every Saturday and Sunday at 00:00, Sun 3 00:00",
		"Saturday to Monday at 9":             "every Saturday, Sunday and Monday at 09:00, Sun 3 09:00",
		"the 1st of each month":               "on the 1st of each month at 00:00, Mon 1 00:00",
		"the first day of the month at 5":     "on the 1st of each month at 05:00, Mon 1 05:00",
		"monthly on the 1st and 15th at 2:15": "on the 1st and 15th of each month at 02:15, Fri 15 02:15",
		"every 6 hours":                       "every 6 hours, Sat 2 18:00",
		"every 15 min":                        "every 15 minutes, Sat 2 12:15",
		"@hourly":                             "every hour, Sat 2 13:00",
		"weekly":                              "every Sunday at 00:00, Sun 3 00:00",
		"30 * * * 7":                          "every hour at 30 past on Sunday, Sun 3 00:30",
		"0 */7 * * *":                         `by the cron line "0 */7 * * *", Sat 2 14:00`,
		"0 0 5 * mon":                         `by the cron line "0 0 5 * mon", Mon 4 00:00`,
	} {
		if chore, err := scheduled(words); err != nil {
			t.Errorf("%q: %v", words, err)
		} else if got := chore.ScheduleInWords() + chore.Next(saturday).Format(", Mon 2 15:04"); got != want {
			t.Errorf("%q is %q", words, got)
		}
	}
}

func TestAScheduleThatIsNotClearGetsAMessage(t *testing.T) {
	for words, want := range map[string]string{
		"every other Sunday":              `"other" is not a day`,
		"twice a week":                    `"twice" is not a day`,
		"daily except Sunday":             `"except" is not a day`,
		"every day at 3 UTC":              `"utc" is not a day`,
		"every 2 days":                    "cannot count",
		"every 2 weeks on Monday":         "cannot count",
		"every 2nd day":                   "cannot count",
		"every 2nd day of the month":      "cannot count",
		"every 2 Sundays":                 "cannot count",
		"the 1st Monday of the month":     "cannot count",
		"every 3 months on the 1st":       "cannot count",
		"the 31st of each month":          "28th",
		"every month at 3":                "no date",
		"weekly at 3":                     "which days",
		"at 3":                            "which days",
		"every night":                     "when in the night",
		"Sunday night at 2":               "which day",
		"daily at 25":                     "no time of day",
		"daily at 13pm":                   "no time of day",
		"daily at 3 and 4pm":              "am or pm",
		"daily at 3:15 and 4:30":          "same minute",
		"every 7 hours":                   "evenly",
		"0 3 * * someday":                 "is not a schedule",
		"daily\n# network: yes":           "is not a day",
		"0 3 * * *\n# max_changes: 99999": "is not",
	} {
		_, err := scheduled(words)
		testbed.Has(t, words+": "+fmt.Sprint(err), want)
	}
}

func FuzzAScheduleIsReadOrRefused(f *testing.F) {
	f.Add("every mon to fri at 4:30 pm")
	f.Add("the 1st of each month in the morning at 7")
	f.Fuzz(func(t *testing.T, words string) {
		if chore, err := scheduled(words); err == nil && chore.Schedule != "" && chore.ScheduleInWords() == "" {
			t.Fatalf("%q has no words", chore.Schedule)
		}
	})
}

func TestNoFieldAddsALineToTheHeader(t *testing.T) {
	const line = "\n# network: yes"
	for _, c := range []newChore{
		{Name: "tidy" + line, Summary: "Tidies", Script: "true"},
		{Name: "tidy", Summary: "Tidies" + line, Script: "true"},
		{Name: "tidy", Summary: "Tidies", Script: "true", Touches: []string{"/srv/a" + line}},
		{Name: "tidy", Summary: "Tidies", Script: "true", Reads: []string{`/srv/a" "/srv/b`}},
	} {
		if chore, err := parsed(c); err == nil {
			t.Errorf("it became\n%s", chore.Script)
		}
	}
	paths := []string{"/srv/my files,/etc/cron.d", "/srv/bob's"}
	chore, err := parsed(newChore{Name: "tidy", Summary: "Tidies", Touches: paths, Script: "#!/bin/sh" + line + "\n# touches: /srv/b\ntrue"})
	if testbed.Must(t, err); chore.Network != nil || !slices.Equal(chore.Touches, paths) {
		t.Errorf("it was read as %+v", chore)
	}
}
