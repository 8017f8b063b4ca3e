package relay

import (
	"strings"
	"time"
)

const (
	// silentAfter leaves room for a reboot, and still tells the owner within three minutes.
	silentAfter = 150 * time.Second
	forgetDays  = 30
)

// watch reports a server whose Warden's link is not back in time.
func (r *Relay) watch(s *server, heard time.Time) {
	if r.options.Local || s.chat == nil || s.warden.connection != nil || !s.Silent.IsZero() {
		return
	}
	r.set(&s.watching, time.Until(heard.Add(silentAfter)), func() {
		if r.trouble == unreachable {
			return // it is likelier the relay that is cut off
		}
		s.Silent = heard
		r.store.save(s)
		s.report = r.tell(s.chat, s.Topic, "%s has gone silent. It may be down, or cut off from the network.", s.Name)
	})
}

// watchAll starts every server's time anew, after a spell in which the relay could not have heard them.
func (r *Relay) watchAll() {
	for _, s := range r.servers {
		r.watch(s, time.Now())
	}
}

func (r *Relay) welcomeBack(s *server) {
	s.watching.stop()
	if s.Silent.IsZero() {
		return
	}
	if report := s.report; report != nil && !report.gone && report != s.chat.sending {
		r.dropRows(s.chat, func(w *row) bool { return w == report })
	} else {
		r.tell(s.chat, s.Topic, "%s is back, after %s of silence.", s.Name, lengthOf(time.Since(s.Silent)))
	}
	s.Silent, s.report = time.Time{}, nil
	r.store.save(s)
}

func (r *Relay) listServers(c *chat, topic int, servers []*server) {
	lines := []string{"Your servers in this chat:"}
	for _, s := range servers {
		state := "connected"
		switch {
		case !s.Silent.IsZero():
			state = "silent for " + lengthOf(time.Since(s.Silent))
		case s.warden.connection == nil:
			state = "not connected"
		case s.worker.connection == nil:
			state = "connected, but its assistant is not"
		}
		lines = append(lines, s.Name+": "+state)
	}
	r.tell(c, topic, "%s", strings.Join(lines, "\n"))
}
