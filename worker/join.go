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
		j.link = nil
	}
	j.token = token
	w.watchers.Desk.Pair(pairingOf(token))
	if token.Token == "" {
		return nil
	}
	if j.link == nil {
		j.link, j.end = w.startLink(token)
	}
	menu, err := w.conversation.Menu(w.life)
	if err == nil {
		j.link.change(func() { j.link.menu = menu })
	}
	return err
}

func (w *worker) startLink(token wire.RelayToken) (*relayLink, context.CancelFunc) {
	ctx, end := context.WithCancel(w.life)
	dial := func(ctx context.Context) (net.Conn, error) { return wire.DialRelay.Open(ctx, w.warden, wire.None{}) }
	l := newRelayLink(w.converse, alertPoster{w.watchers})
	l.hear = w.hear
	go l.goOnEach(ctx, &w.fates)
	go l.run(ctx, link.Relay{URL: token.URL, Token: token.Token, Dial: dial}, w.secrets.cleanText)
	return l, end
}

// pairingOf tells pairings apart, without putting their token in the database.
func pairingOf(token wire.RelayToken) string {
	if token.Token == "" {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(token.Token)))
}
