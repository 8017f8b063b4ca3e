package relay

import (
	"time"

	"golang.org/x/time/rate"

	"aromba/internal/relay/telegram"
)

// Telegram allows a bot about 30 messages a second, one a second in a chat, and 20 a minute in a group.
const (
	overallRate  = 27
	overallBurst = 3
	chatBurst    = 3
	groupMinute  = 20
	// So much of a chat's allowance is out of any Worker's reach, so that a card never waits for a flood.
	keptOfBurst  = 1
	keptOfMinute = 5
)

// isPaced is false for another Bot API, which is left to say when it has had enough.
func (r *Relay) isPaced() bool {
	return r.options.Pace || r.bot == nil || r.bot.URL == "" || r.bot.URL == telegram.DefaultURL
}

// A pace is what a chat has lately been sent.
type pace struct {
	second *rate.Limiter
	minute []time.Time // in a group
}

func waitFor(limit *rate.Limiter, tokens int) time.Duration {
	missing := float64(tokens) - limit.Tokens()
	if missing <= 0 {
		return 0
	}
	return time.Duration(missing/float64(limit.Limit())*float64(time.Second)) + time.Millisecond
}

func (p *pace) wait(of rank) (wait time.Duration) {
	tokens, most := 1, groupMinute
	if of != foremost {
		tokens, most = 1+keptOfBurst, groupMinute-keptOfMinute
	}
	if p.second != nil {
		wait = waitFor(p.second, tokens)
	}
	if len(p.minute) >= most {
		wait = max(wait, time.Minute-time.Since(p.minute[len(p.minute)-most]))
	}
	return wait
}

// hasSpare reports whether the chat has all of its burst, and in a group half of its minute.
func (p *pace) hasSpare() bool {
	const most = groupMinute / 2
	hasBurst := p.second == nil || waitFor(p.second, chatBurst) == 0
	return hasBurst && (len(p.minute) < most || time.Since(p.minute[len(p.minute)-most]) > time.Minute)
}

// count is called when a call has ended, as Telegram may have counted it that late.
func (p *pace) count(isGroup bool) {
	if p.second == nil {
		p.second = rate.NewLimiter(1, chatBurst)
	}
	p.second.Allow()
	if isGroup {
		p.minute = append(p.minute[max(0, len(p.minute)+1-groupMinute):], time.Now())
	}
}
