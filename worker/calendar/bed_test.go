package calendar

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"aromba/internal/redact"
	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
	"aromba/internal/wire"
	"aromba/worker/alerts"
	"aromba/worker/store"
)

// A bed is a calendar with a real store and desk, and a clock that the test sets.
type bed struct {
	*Calendar
	t        *testing.T
	folder   string
	desk     *alerts.Desk
	redactor *redact.Redactor
	zone     *time.Location
	now      time.Time
	isOff    bool
	halted   error
}

// newBed begins on a Wednesday at noon, in Berlin.
func newBed(t *testing.T) *bed {
	b := &bed{t: t, folder: t.TempDir()}
	b.moveTo("Europe/Berlin")
	b.set("2027-01-06 12:00")
	b.restart()
	t.Cleanup(func() { b.Store.Close() })
	return b
}

func (b *bed) moveTo(zone string) {
	var err error
	if b.zone, err = time.LoadLocation(zone); err != nil {
		corpus.Lacks(b.t, "tzdata is not installed")
	}
}

func (b *bed) set(wall string) {
	var err error
	b.now, err = time.ParseInLocation("2006-01-02 15:04", wall, b.zone)
	testbed.Must(b.t, err)
}

func (b *bed) restart() {
	if b.Calendar != nil {
		testbed.Must(b.t, b.Store.Close())
	}
	database, err := store.Open(b.folder + "/state.db")
	testbed.Must(b.t, err)
	now := func() time.Time { return b.now.In(b.zone) }
	b.desk, err = alerts.Open(b.t.Context(), database, now)
	testbed.Must(b.t, err)
	b.Calendar, err = Open(b.t.Context(), Parts{Store: database, File: b.folder + "/calendars.toml", Now: now, Announce: b.desk.Announce,
		Hide:     func(secrets []string) { b.redactor = redact.New(secrets...) },
		Redactor: func() *redact.Redactor { return b.redactor },
		Halted:   func(context.Context) error { return b.halted },
		Skills: func(context.Context) ([]wire.Skill, error) {
			return []wire.Skill{{Name: wire.CalendarSkill, On: !b.isOff}}, nil
		},
		Dial: func(_ context.Context, address string) (net.Conn, error) {
			if !strings.HasPrefix(address, "127.0.0.1:") {
				return nil, errors.New("it is not listed")
			}
			return net.Dial("tcp", address)
		}})
	testbed.Must(b.t, err)
}

// heard returns what the owner has been told since they last looked.
func (b *bed) heard() string {
	notices, err := b.desk.Notices(b.t.Context(), -1)
	testbed.Must(b.t, err)
	return strings.Join(notices.Texts, "\n")
}

func (b *bed) wish(number int, words string) string {
	_, after, err := b.Remind(b.t.Context(), number, new(WishIn(words)), nil)
	if err != nil {
		return err.Error()
	}
	return after.Describe(b.Now())
}

func (b *bed) agendaOf(words string) string {
	agenda, err := b.Agenda(b.t.Context(), DaysIn(words))
	if err != nil {
		return err.Error()
	}
	return agenda.Text(InChat)
}

// events makes a file. An event's lines are split by bars.
func events(events ...string) string {
	text := "BEGIN:VCALENDAR\n"
	for _, event := range events {
		text += "BEGIN:VEVENT\n" + strings.ReplaceAll(event, "|", "\n") + "\nEND:VEVENT\n"
	}
	return text + "END:VCALENDAR\n"
}

func (b *bed) addFile(name string, each ...string) {
	_, err := b.Add(b.t.Context(), wire.NewCalendar{Name: name, Content: []byte(events(each...))})
	testbed.Must(b.t, err)
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func noSecrets() *redact.Redactor { return redact.New() }
