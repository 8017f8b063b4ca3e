package wire

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// What the Worker is asked about calendars. Only the terminal sends the first five, so no title or address passes the Warden.
const (
	AddCalendar     Request[NewCalendar, Calendar]  = "calendar.add"
	RemoveCalendar  Request[CalendarName, None]     = "calendar.remove"
	Calendars       Request[None, []Calendar]       = "calendar.list"
	RefreshCalendar Request[CalendarName, Calendar] = "calendar.refresh"
	ShowAgenda      Request[Days, Agenda]           = "agenda"
	// Morning says that the receipt has gone out, so that the Worker sends the day's agenda after it.
	Morning Request[None, None] = "morning"
)

const (
	// CalendarSkill is the switch for all of it.
	CalendarSkill = "calendar"
	// ForCalendar and its name are the purpose of a calendar's host. Alone, it is that of one which is being tried.
	ForCalendar = "calendar:"
	// MaxCalendar is the most bytes of one.
	MaxCalendar        = 32 << 20
	maxCalendarAddress = 2000
)

type CalendarName struct {
	Name string `json:"name"`
}

// A NewCalendar has an address, or else a file's content.
type NewCalendar struct {
	Name    string `json:"name"`
	URL     string `json:"url,omitempty"`
	Content []byte `json:"content,omitempty"`
}

// CheckCalendarName does not quote a wrong one, which is often the address.
func CheckCalendarName(name string) error {
	if !regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,31}$`).MatchString(name) {
		return Errorf(Invalid, "a calendar's name is up to 32 letters, digits and dashes, like work; its address is asked for afterwards")
	}
	return nil
}

// CalendarAddress reads one as a calendar's app gives it.
func CalendarAddress(typed string) (*url.URL, error) {
	address, err := url.Parse(strings.Trim(typed, " \t\"'<>"))
	if err == nil && (address.Scheme == "webcal" || address.Scheme == "webcals") {
		address.Scheme = "https"
	}
	if err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" || len(typed) > maxCalendarAddress {
		return nil, Errorf(Invalid, "that is not a calendar's address, which begins with https:// or webcal:// and has at most %d bytes; for a file, use --file", maxCalendarAddress)
	}
	return address, nil
}

// A Calendar is how one stands.
type Calendar struct {
	Name string `json:"name"`
	// Host is empty for a file.
	Host   string `json:"host,omitempty"`
	Events int    `json:"events"`
	// Copied is when the copy in use was read, and Failure why there is no newer one.
	Copied  time.Time `json:"copied"`
	Failure string    `json:"failure,omitempty"`
	// Faults names the first few of the Faulty events that could not be read.
	Faulty int      `json:"faulty,omitempty"`
	Faults []string `json:"faults,omitempty"`
}

// Troubles has a line for each thing that the owner should know before they trust its agenda.
func (c Calendar) Troubles(now time.Time) (lines []string) {
	if c.Failure != "" {
		lines = append(lines, fmt.Sprintf("%s is shown from its last good copy, which is %s old: %s.", c.Name, age(now.Sub(c.Copied)), c.Failure))
	}
	for _, fault := range c.Faults {
		lines = append(lines, fmt.Sprintf("In %s, %s.", c.Name, fault))
	}
	if more := c.Faulty - len(c.Faults); more > 0 {
		lines = append(lines, fmt.Sprintf("In %s, %d more cannot be read.", c.Name, more))
	}
	return lines
}

// Describe is its line in a list, and its troubles.
func (c Calendar) Describe(now time.Time) string {
	line := fmt.Sprintf("%s: %s from %s, read %s ago", c.Name, Count(c.Events, "event"), cmp.Or(c.Host, "a file"), age(now.Sub(c.Copied)))
	return strings.Join(append([]string{line}, c.Troubles(now)...), "\n")
}

// Days are the first and the last of an agenda, as the owner typed them. Either can be empty, or have a time.
type Days struct {
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// An Agenda has what takes place from From up to To, in order. Its times are in the owner's zone.
type Agenda struct {
	From        time.Time    `json:"from"`
	To          time.Time    `json:"to"`
	Occurrences []Occurrence `json:"occurrences"`
	// Notes say what may be missing or out of date.
	Notes []string `json:"notes,omitempty"`
}

// An Occurrence is one time at which an event or an item of the owner's takes place. It is over at its End.
type Occurrence struct {
	Start  time.Time `json:"start"`
	End    time.Time `json:"end"`
	Title  string    `json:"title"`
	AllDay bool      `json:"all_day,omitempty"`
	Place  string    `json:"location,omitempty"`
	// Status is empty, or Cancelled.
	Status string `json:"status,omitempty"`
	// One of these two says where it comes from.
	Calendar string `json:"calendar,omitempty"`
	Reminder int    `json:"reminder,omitempty"`
}

const Cancelled = "cancelled"

// DayFormat is how an agenda writes a date.
const DayFormat = "Mon 2 Jan 2006"

// Text lists up to most occurrences under their days, and then the notes.
func (a Agenda) Text(most int) string {
	var lines []string
	heading := ""
	for _, one := range a.Occurrences[:min(len(a.Occurrences), most)] {
		day := one.Start
		if day.Before(a.From) {
			day = a.From
		}
		if day.Format(DayFormat) != heading {
			heading = day.Format(DayFormat)
			lines = append(lines, "", heading)
		}
		lines = append(lines, one.line(day))
	}
	if first, last := a.From.Format(DayFormat), a.To.Add(-time.Second).Format(DayFormat); len(lines) == 0 && first == last {
		lines = append(lines, "Nothing on "+first+".")
	} else if len(lines) == 0 {
		lines = append(lines, "Nothing from "+first+" to "+last+".")
	} else if more := len(a.Occurrences) - most; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more; ask for fewer days, or see \"aromba agenda\"", more))
	}
	return strings.TrimSpace(strings.Join(append(append(lines, ""), a.Notes...), "\n"))
}

// line begins with Aromba's own words, so that no title begins a line.
func (o Occurrence) line(day time.Time) string {
	clock := func(moment time.Time) string {
		if moment.Format(DayFormat) != day.Format(DayFormat) {
			return moment.Format("2 Jan 15:04")
		}
		return moment.Format("15:04")
	}
	line := clock(o.Start)
	if last := o.End.Add(-time.Hour * 12); o.AllDay && last.Format(DayFormat) != day.Format(DayFormat) {
		line = "all day, until " + last.Format("2 Jan") + ":"
	} else if o.AllDay {
		line = "all day:"
	} else if o.End.After(o.Start) {
		line += "–" + clock(o.End)
	}
	if o.Status != "" {
		line += " (" + o.Status + ")"
	}
	if o.Reminder != 0 {
		return fmt.Sprintf("%s %s (reminder %d)", line, o.Title, o.Reminder)
	} else if line += " " + Inert(o.Title); o.Place != "" {
		line += ", at " + Inert(o.Place)
	}
	return line + " (" + o.Calendar + ")"
}
