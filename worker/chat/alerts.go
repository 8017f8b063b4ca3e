package chat

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/worker/alerts"
	"aromba/worker/assistant"
)

// watchingCommands are those that the menu and /help list.
func (e exchange) watchingCommands() []command {
	return []command{
		{wire.Command{Name: "alerts", Usage: "[quiet HOURS|thresholds|THRESHOLD VALUE]", Summary: "What is wrong, and when to be told",
			Topics: []string{"alert", "alarm", "warn", "threshold", "quiet", "notif", "snooze", "mute"}}, e.alerts},
		{wire.Command{Name: "check", Summary: "Run every watcher now", Topics: []string{"check", "watch"}}, e.check},
		{wire.Command{Name: "chart", Usage: "[METRIC] [7d]", Summary: "How a figure has moved",
			Topics: []string{"chart", "graph", "history", "trend", "plot"}}, e.chart},
		{wire.Command{Name: "timezone", Usage: "[NAME]", Summary: "Your time zone", Topics: []string{"timezone", "zone", "utc"}}, e.timezone},
	}
}

// alertCommand returns one of an alert's buttons. Each takes its number, so they are listed only with alerts.
// A tap in Telegram sends a command without what follows it, so the number can be left out, or joined on as in /fix_12.
func (e exchange) alertCommand(typed string) func(words []string) (string, error) {
	name, joined, _ := strings.Cut(typed, "_")
	run := map[string]func(int64, string) (string, error){
		"fix": e.fix, "explain": e.explain, "snooze": e.snooze,
		"mute":   func(number int64, _ string) (string, error) { return e.Watchers.Desk.Mute(number) },
		"unmute": func(number int64, _ string) (string, error) { return e.Watchers.Desk.Unmute(number) },
	}[name]
	if run == nil || strings.Trim(joined, "0123456789") != "" {
		return nil
	}
	return func(words []string) (string, error) {
		all := strings.TrimSpace(joined + " " + strings.Join(words, " "))
		first, rest, _ := strings.Cut(all, " ")
		number, err := strconv.ParseInt(strings.Trim(first, "#."), 10, 64)
		if all == "" || name == "snooze" && err != nil {
			var question string
			if number, question = e.Watchers.Desk.Meant(name); question != "" {
				return question, nil
			}
			return run(number, all)
		} else if err != nil || rest != "" && name != "snooze" {
			return "", fmt.Errorf("send /%s with one alert's number, like this: /%[1]s 12; /alerts lists them", name)
		}
		return run(number, rest)
	}
}

func (e exchange) fix(number int64, _ string) (string, error) {
	alert, err := e.Watchers.Desk.Account(number)
	switch {
	case err != nil:
		return "", err
	case alert.Over:
		return fmt.Sprintf("Alert %d is over, so there is nothing to fix.", number), nil
	case alert.Fix == nil:
		return fmt.Sprintf("Alert %d has no ready fix. /explain %[1]d tells more. For a command of your own, with Undo: /run touches=FOLDER COMMAND", number), nil
	}
	e.message.Working("asking the Warden")
	return propose(e, wire.ProposeChore, wire.ChoreRun{Name: alert.Fix.Chore, Values: alert.Fix.Values, OrDryRun: true})
}

func (e exchange) explain(number int64, _ string) (string, error) {
	alert, err := e.Watchers.Desk.Account(number)
	if err != nil {
		return "", err
	}
	history := ""
	if alert.Chart != nil {
		if chart, _ := e.Watchers.History.Chart(e.ctx, alert.Chart.Metric, []string{alert.Chart.Subject}, usualPeriod); !chart.Empty() {
			history = "\n\n" + e.draw(chart)
		}
	}
	if e.hasModel() {
		reply, err := e.askModel(assistant.Question{Text: "The owner asks about this alert. Look into it, and say what it means, its likely cause and what to do.\n" +
			wire.Untrusted(alert.Text+history)})
		if err == nil {
			e.reply.FromModel = true
			return reply.Text, nil
		}
		// The model may be out of reach for the very reason of the alert.
		history += "\n\nThe model could not be asked: " + err.Error() + "."
	}
	text := alert.Text + history
	if fitting := e.fitting(alert.Name + " " + strings.TrimPrefix(alert.Summary, "Alerts")); len(fitting) > 0 {
		text += "\n\nThese tell more:\n" + describe(fitting)
	}
	return text + "\n\n" + alert.Commands, nil
}

func (e exchange) snooze(number int64, howLong string) (string, error) {
	span, ok := alerts.UsualSnooze, true
	if howLong != "" {
		span, ok = readLength(strings.TrimPrefix(howLong, "for "))
	}
	if !ok {
		return "", fmt.Errorf("give a time such as 30m, 8h or 2d, like this: /snooze %d 8h", number)
	}
	return e.Watchers.Desk.Snooze(number, span)
}

func (e exchange) check([]string) (string, error) {
	e.message.Working("running every watcher")
	watchers, err := e.Watchers.Check(e.ctx)
	if watchers == 0 {
		return "No skill that is on has a watcher, so nothing is watched.", err
	}
	digest, failure := e.Watchers.Digest(e.ctx, time.Time{})
	return fmt.Sprintf("Ran %s.%s\n\n%s", wire.Count(watchers, "watcher"), stalled(digest), e.Watchers.Desk.Overview(true)), cmp.Or(err, failure)
}

func stalled(digest wire.AlertDigest) string {
	if len(digest.Stalled) == 0 {
		return ""
	}
	return fmt.Sprintf(" %d could not look: %.300s.", len(digest.Stalled), strings.Join(digest.Stalled, ", "))
}

func (e exchange) alerts(words []string) (string, error) {
	if len(words) > 0 && strings.EqualFold(words[0], "quiet") {
		if len(words) == 1 {
			return e.Watchers.Desk.Silences(), nil
		}
		quiet, err := alerts.ParseQuiet(strings.Join(words[1:], " "))
		if err != nil {
			return "", err
		}
		return e.Watchers.Desk.SetQuiet(quiet), nil
	} else if len(words) == 1 && strings.EqualFold(words[0], "thresholds") {
		return e.listThresholds(), nil
	} else if len(words) > 0 {
		return e.setThreshold(strings.Fields(strings.NewReplacer("=", " ", " to ", " ", "%", "").Replace(strings.Join(words, " "))))
	}
	digest, err := e.Watchers.Digest(e.ctx, time.Time{})
	parts := []string{e.Watchers.Desk.Overview(false)}
	if len(digest.Open) > 0 {
		parts = append(parts, "/explain, /snooze and /mute take an alert's number.")
	}
	parts = append(parts, fmt.Sprintf("%s on.%s", wire.Count(digest.Watchers, "watcher"), stalled(digest)), e.Watchers.Desk.Silences())
	return strings.Join(append(parts, "To see or change when you are told:\n/alerts thresholds"), "\n\n"), err
}

func (e exchange) timezone(words []string) (string, error) {
	if len(words) > 2 {
		return "", errors.New("give one name, like this: /timezone Europe/Berlin")
	} else if len(words) > 0 {
		return propose(e, wire.ProposeZone, wire.TimeZone{Name: strings.Join(words, "_")})
	}
	zone, err := wire.Zone.Send(e.ctx, e.Warden, wire.None{})
	return fmt.Sprintf("Your time zone is %s, where it is %s. Change it like this:\n/timezone Europe/Berlin",
		cmp.Or(zone.Name, "the server's own"), e.Now().Format("15:04")), err
}
