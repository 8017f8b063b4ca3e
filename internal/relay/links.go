package relay

import (
	"slices"
	"time"

	"aromba/internal/link"
)

func (r *Relay) connect(d *side, c *connection) {
	if d.connection != nil {
		r.disconnect(d, time.Now())
	}
	if r.servers[d.server.Number] == nil {
		c.close() // it left during the handshake
		return
	}
	r.stir()
	d.connection = c
	if d.isWardens() {
		d.server.described = link.Chat{}
		r.describe(d.server)
		r.welcomeBack(d.server)
	} else {
		r.open(d)
	}
}

// open starts to deliver on a link: the Worker's at once, and the Warden's after its Standing.
func (r *Relay) open(d *side) {
	d.isOpen, d.toldAbsent = true, false
	d.absent.stop()
	r.deliver(d)
}

func (r *Relay) disconnect(d *side, heard time.Time) {
	d.connection.close()
	d.connection, d.isOpen, d.unacknowledged = nil, false, ""
	d.endFetch()
	r.takeBack(d)
	if d.isWardens() {
		r.watch(d.server, heard)
	}
}

func (r *Relay) stand(d *side, standing link.Standing) {
	s := d.server
	var approvers []int64
	for _, person := range standing.Approvers {
		approvers = append(approvers, person.ID)
	}
	if standing.Start != s.Start && s.chat != nil {
		for _, b := range s.chat.boardsOf(d) {
			if !slices.Contains(standing.Lasting, b.Key) {
				r.void(b, "Aromba has restarted since, so these buttons no longer work. Ask again.")
			}
		}
	}
	if standing.Start != s.Start || !slices.Equal(approvers, s.Approvers) {
		s.Start, s.Approvers = standing.Start, approvers
		r.store.save(s)
	}
	if !d.isOpen {
		r.open(d)
		r.repeatTaps(s)
	}
}

// describe tells the Warden how its chat stands, if that is news.
func (r *Relay) describe(s *server) {
	now := link.Chat{Owner: s.Owner, Server: s.Name, Trouble: r.trouble}
	if s.chat != nil {
		now.Group = s.chat.Title
		if now.Trouble == "" && s.chat.Blocked {
			now.Trouble = "the bot is blocked, removed or muted in its chat; unblock it or let it write there, and what waits will arrive"
		}
	}
	if now != s.described {
		s.described = now
		r.send(&s.warden, link.Down{Chat: &now})
	}
}
