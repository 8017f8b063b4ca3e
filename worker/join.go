package worker

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"sync"

	"aromba/internal/link"
	"aromba/internal/wire"
)

// joined is the link that the Worker has now.
type joined struct {
	mutex sync.Mutex
	token wire.RelayToken
	link  *relayLink
	end   context.CancelFunc
}

// join keeps a link by the saved token, and gives it the menu as it stands.
func (w *worker) join() error {
	j := &w.joined
	j.mutex.Lock()
	defer j.mutex.Unlock()
	token := w.secrets.relay()
	if token != j.token && j.link != nil {
		j.end()
	}
	if w.watchers.Desk.Pair(pairingOf(token)); token != j.token {
		if j.token, j.link = token, nil; token.Token != "" {
			var ctx context.Context
			ctx, j.end = context.WithCancel(w.life)
			j.link = newRelayLink(w.converse, alertPoster{w.watchers})
			j.link.hear = w.hear
			go j.link.goOnEach(ctx, &w.fates)
			go j.link.run(ctx, link.Relay{URL: token.URL, Token: token.Token, Dial: func(ctx context.Context) (net.Conn, error) {
				return wire.DialRelay.Open(ctx, w.conversation.Warden, wire.None{})
			}}, w.secrets.cleanText)
		}
	}
	if j.link == nil {
		return nil
	}
	menu, err := w.conversation.Menu(w.life)
	if err == nil {
		j.link.change(func() { j.link.menu = menu })
	}
	return err
}

// pairingOf tells pairings apart, without putting their token in the database.
func pairingOf(token wire.RelayToken) string {
	if token.Token == "" {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(token.Token)))
}
