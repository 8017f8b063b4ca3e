package worker

import (
	"context"

	"aromba/internal/wire"
)

func (w *worker) answerCalendar(ctx context.Context, name string, arguments []byte) (wire.Reply, error) {
	calendar := w.conversation.Calendar
	switch name {
	case string(wire.AddCalendar):
		return handle(arguments, func(added wire.NewCalendar) (wire.Reply, error) { return replyUnless(calendar.Add(ctx, added)) })
	case string(wire.RemoveCalendar):
		return handle(arguments, func(one wire.CalendarName) (wire.Reply, error) { return wire.Reply{}, calendar.Remove(one.Name) })
	case string(wire.RefreshCalendar):
		return handle(arguments, func(one wire.CalendarName) (wire.Reply, error) { return replyUnless(calendar.Refresh(ctx, one.Name)) })
	case string(wire.Calendars):
		return replyWith(calendar.List())
	case string(wire.ShowAgenda):
		return handle(arguments, func(days wire.Days) (wire.Reply, error) { return replyUnless(calendar.Agenda(ctx, days)) })
	}
	calendar.Morning(ctx)
	return wire.Reply{}, nil
}
