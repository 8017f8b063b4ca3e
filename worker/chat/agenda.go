package chat

import (
	"errors"
	"strconv"
	"strings"

	"aromba/internal/wire"
	"aromba/worker/calendar"
)

func (e exchange) calendarCommands() []command {
	return []command{
		{wire.Command{Name: "agenda", Usage: "[DAY]", Summary: "Your events and reminders",
			Topics: []string{"calendar", "meeting", "appointment", "today", "tomorrow"}}, e.agenda},
		{wire.Command{Name: "remind", Usage: "WHEN WHAT", Summary: "Set a reminder"}, e.remind},
		{wire.Command{Name: "reminders", Usage: "[change|delete NUMBER]", Summary: "List, move or delete your reminders", Topics: []string{"reminder"}}, e.reminders},
	}
}

func (e exchange) agenda([]string) (string, error) {
	agenda, err := e.Calendar.Agenda(e.ctx, calendar.DaysIn(e.rest))
	if len(agenda.Occurrences) == 0 && len(e.Calendar.List()) == 0 {
		agenda.Notes = []string{`/remind sets a reminder. To see a calendar here, run "aromba calendar add NAME" in a terminal on the server.`}
	}
	return agenda.Text(calendar.InChat), err
}

// asksReminder reports whether a message is /remind in plain words.
func asksReminder(text string) bool {
	text = strings.ToLower(text)
	return strings.HasPrefix(strings.TrimLeft(strings.TrimPrefix(text, "please"), ", "), "remind ")
}

func (e exchange) remind([]string) (string, error) {
	return e.editReminder(0, new(calendar.WishIn(e.rest)))
}

func (e exchange) editReminder(number int, wish *calendar.Wish) (string, error) {
	before, after, err := e.Calendar.Remind(e.ctx, number, wish, nil)
	if err != nil {
		return "", err
	}
	account := "I " + calendar.Account(before, after, e.Now())
	if e.Calendar.Store.Failing() {
		account += "\nThat cannot be saved until the disk has room, so a restart before then would lose it."
	}
	return account, nil
}

const aboutReminders = "/reminders change 3 Monday at 10\n/reminders rename 3 renew both domains\n/reminders delete 3"

func (e exchange) reminders([]string) (string, error) {
	words := strings.Fields(e.rest)
	if len(words) == 0 {
		if list := e.Calendar.ListReminders(); list != "" {
			return list + "\n\nTo move, rename or delete one, send its number like this:\n" + aboutReminders, nil
		}
		return "There are no reminders. Set one like this:\n/remind Friday at 9 to renew the domain", nil
	}
	number, _ := strconv.Atoi(strings.Trim(strings.Join(words[1:min(len(words), 2)], ""), "#.:"))
	switch verb := strings.ToLower(words[0]); {
	case number > 0 && len(words) == 2 && (verb == "delete" || verb == "remove" || verb == "cancel"):
		return e.editReminder(number, nil)
	case number > 0 && len(words) > 2 && verb == "rename":
		return e.editReminder(number, new(calendar.WishOf("", strings.TrimPrefix(strings.Join(words[2:], " "), "to "))))
	case number > 0 && len(words) > 2 && (verb == "change" || verb == "move"):
		return e.editReminder(number, new(calendar.WishIn(strings.Join(words[2:], " "))))
	}
	return "", errors.New("send one reminder's number, like this:\n" + aboutReminders)
}
