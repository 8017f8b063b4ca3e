package dashboard

import (
	"fmt"
	"html/template"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"aromba/internal/wire"
	"aromba/manifests"
)

// words are the functions that templates may call.
var words = template.FuncMap{
	"ago":      humanize.Time,
	"bytes":    func(count int64) string { return humanize.Bytes(uint64(max(count, 0))) },
	"comma":    func(count int) string { return humanize.Comma(int64(count)) },
	"count":    wire.Count,
	"cut":      cut,
	"join":     func(items []string) string { return strings.Join(items, ", ") },
	"sentence": wire.Sentence,
	"tone":     func(word any) string { return tones[fmt.Sprint(word)] },
	"who":      who,
	"ending":   isEnding,
	"schedule": func(schedule string) string { return (&manifests.Chore{Schedule: schedule}).ScheduleInWords() },
}

// tones has the colour of each word that gets a badge. Any other is grey.
var tones = map[string]string{
	wire.AppRunning: "good", wire.AppStarting: "warn", wire.AppFailing: "bad",
	"green": "good", "yellow": "warn", "red": "bad",
	"Calm": "good", "Slow": "warn", "Freeze": "bad", "Cut": "bad", "Disarm": "bad",
}

// When shows a moment in the owner's zone.
func (f facts) When(moment time.Time) template.HTML {
	moment = moment.In(f["Zone"].(*time.Location))
	layout := "2 Jan 15:04"
	if moment.Year() != time.Now().In(moment.Location()).Year() {
		layout = "2 Jan 2006 15:04"
	}
	return template.HTML(fmt.Sprintf(`<time title="%s">%s</time>`, moment.Format("2006-01-02 15:04:05 -07:00"), moment.Format(layout)))
}

// cut keeps one long text from taking a page's room.
func cut(most int, text string) string {
	if short := fmt.Sprintf("%.*s", most, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// who names an actor of the journal in the owner's words.
func who(actor string) string {
	switch kind, name, _ := strings.Cut(cut(60, actor), ":"); {
	case kind == "root":
		return "terminal"
	case kind == "worker":
		return "chat"
	case kind == "warden":
		return "Warden"
	case name != "":
		return kind + " " + name
	default:
		return kind
	}
}

// isEnding reports whether certbot, which renews with a month left, has been failing to.
func isEnding(certified time.Time) bool { return time.Until(certified) < 14*24*time.Hour }
