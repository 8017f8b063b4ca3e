package warden

import (
	"crypto/rand"
	"encoding/json"
	"log"
	"os"

	"aromba/internal/layout"
	"aromba/internal/link"
)

// saveUnsent keeps what the relay has not had for the next start. Among it is the result of any run
// that this stop has cut short.
func (w *Warden) saveUnsent() {
	posts := w.chat.Load().Unsent()
	if len(posts) == 0 || !w.current.Load().state.Pairing.Exists() {
		w.noteOwing(false)
		return
	}
	content, err := json.Marshal(posts)
	if err == nil {
		err = layout.Save(w.home.Unsent(), content, 0o600)
	}
	if err != nil {
		log.Printf("%d messages for the chat are lost: %v", len(posts), err)
	}
	w.noteOwing(err != nil)
}

// noteOwing leaves an empty file for as long as a crash would lose words that the chat is owed.
func (w *Warden) noteOwing(owes bool) {
	if owes {
		os.WriteFile(w.home.Owing(), nil, 0o600)
	} else {
		os.Remove(w.home.Owing())
	}
}

const lostWords = "Aromba stopped before it could send a card, a result or a notice. Before you ask again for a run, see in /receipt whether it took place."

// takeUnsent returns what was saved, once, and at a start owns up to what was not.
func (w *Warden) takeUnsent(starting bool) (posts []link.Post) {
	if content, err := os.ReadFile(w.home.Unsent()); err == nil && os.Remove(w.home.Unsent()) == nil {
		json.Unmarshal(content, &posts) // it was saved whole, or not at all
	}
	if _, err := os.Stat(w.home.Owing()); err == nil && starting {
		posts = append(posts, link.Post{ID: rand.Text(), Urgent: true, Content: link.Content{Text: lostWords}})
	}
	return posts
}
