package assistant

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/worker/model"
	"aromba/worker/wording"
)

const (
	// Of one call, in bytes: a text among its arguments, and all of them.
	maxLoggedText      = 500
	maxLoggedArguments = 2 << 10
	// quoteWords in a row make an argument a quotation, and not a name that the owner gave.
	quoteWords = 4
	// maxListed turns are one every five minutes, all week.
	maxListed = 2000
)

// log keeps what the turn has done, and nothing of what was said. It does not wait for the disk.
func (t *turn) log(end, answer string) {
	if t.line.Steps == 0 {
		return
	}
	said := []string{t.Aside, t.Text, answer}
	// After "yes, do that", the model goes by an earlier question.
	for _, message := range t.Messages[:t.Begins] {
		if message.Role == "user" {
			question, _, _ := strings.Cut(message.Content, stampBegins)
			said = append(said, question)
		}
	}
	t.line.End, t.line.Tools = end, []wire.ToolLine{}
	for _, c := range t.calls {
		line := wire.ToolLine{Name: c.name, Failed: c.err != nil}
		if ability, own := named(t.abilities, c.name); !own && c.name != useTool.Name && !t.installed(c.name) {
			line.Name = "(no such tool)" // the model's own words
		} else if !ability.Private && c.arguments != nil && (t.Confide == nil || t.Confide(&t.Turn, c.name, c.arguments) == nil) {
			clean, _ := t.Redactor().JSON(c.arguments)
			line.Arguments = loggable(clean, said...)
		}
		t.line.Tools = append(t.line.Tools, line)
	}
	t.Store.LogTurn(t.line.Time, float64(t.line.Cost), encode(t.line))
	// Otherwise a turn that brings the Worker down would be free, again and again.
	if end != wire.Unfinished || t.line.Cost > 0 {
		go t.Store.Save()
	}
}

func (t *turn) installed(name string) bool {
	isIt := func(tool model.Tool) bool { return tool.Name == name }
	return slices.ContainsFunc(t.Skills, func(skill wire.Skill) bool {
		return strings.HasPrefix(name, skill.Name) && slices.ContainsFunc(toolsOf(&skill), isIt)
	})
}

// loggable returns arguments without any text that quotes what was said, or nothing if they are too long.
func loggable(arguments json.RawMessage, said ...string) json.RawMessage {
	var clean func(any) any
	clean = func(value any) any {
		switch value := value.(type) {
		case string:
			if slices.ContainsFunc(said, func(said string) bool { return quotes(value, said) }) {
				return "[words of the conversation]"
			}
			return shorten(value, maxLoggedText)
		case []any:
			for i := range value {
				value[i] = clean(value[i])
			}
		case map[string]any:
			for key := range value {
				value[key] = clean(value[key])
			}
		}
		return value
	}
	object, _ := decodeObject(arguments)
	if encoded := encode(clean(object)); len(encoded) <= maxLoggedArguments {
		return encoded
	}
	return nil
}

// quotes says whether text has several words in a row of what was said, or all of them. A path is one word.
func quotes(text, said string) bool {
	plain := func(text string) (plain []string) {
		for word := range strings.FieldsSeq(text) {
			if word = strings.Join(wording.Words(word), ""); word != "" {
				plain = append(plain, word)
			}
		}
		return plain
	}
	written, spoken := " "+strings.Join(plain(text), " ")+" ", plain(said)
	run := min(quoteWords, len(spoken))
	for i := 0; run > 0 && i+run <= len(spoken); i++ {
		if strings.Contains(written, " "+strings.Join(spoken[i:i+run], " ")+" ") {
			return true
		}
	}
	return false
}

// settle waits until the database has the last turn that has ended.
func (a *Assistant) settle() {
	a.history.mutex.Lock()
	defer a.history.mutex.Unlock()
	a.Store.Save()
}

// Log answers [wire.TurnLog].
func (a *Assistant) Log(ctx context.Context) (wire.TurnWeek, error) {
	return a.logged(ctx, maxListed, 0)
}

// LogPage answers [wire.ShowTurns].
func (a *Assistant) LogPage(ctx context.Context, skip int) (wire.TurnPage, error) {
	week, err := a.logged(ctx, wire.TurnsPerPage, skip)
	spending, failure := a.Spending(ctx)
	for _, turn := range week.Turns {
		for i := range turn.Tools {
			turn.Tools[i].Arguments = nil
		}
	}
	slices.Reverse(week.Turns)
	return wire.TurnPage{Turns: week.Turns, Count: week.Earlier + len(week.Turns), Spending: spending}, errors.Join(err, failure)
}

// logged counts as Earlier all that it does not list.
func (a *Assistant) logged(ctx context.Context, most, skip int) (wire.TurnWeek, error) {
	a.settle()
	count, cost, err := a.Store.LoggedTurns(ctx, time.Time{})
	lines, failure := a.Store.TurnLines(ctx, most, skip)
	week := wire.TurnWeek{Total: wire.Dollars(cost)}
	if err := errors.Join(err, failure); err != nil {
		return week, err
	}
	err = json.Unmarshal(lines, &week.Turns)
	week.Earlier = max(count-len(week.Turns), 0)
	return week, err
}
