package assistant

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"slices"
	"sync"

	"aromba/internal/redact"
	"aromba/worker/model"
	"aromba/worker/store"
)

// historyBytes is the most of earlier turns that the model is shown, since each request pays for them.
const historyBytes = 24 << 10

// A history has the latest turns at hand, so that a question waits for no database. It only logs a
// failure: on a full disk an answer matters more than a memory.
type history struct {
	store *store.Store

	mutex  sync.Mutex
	loaded bool
	// conversation goes up each time that all is forgotten.
	conversation int
	// unsaved has the latest turns, for as long as each has had an aside, which its answer may quote.
	saved, unsaved []memory
}

// A memory is a turn that has ended.
type memory struct {
	messages []model.Message
	bytes    int
}

func decodeMemory(encoded []byte) (memory, error) {
	decoded := memory{bytes: len(encoded)}
	if err := json.Unmarshal(encoded, &decoded.messages); err != nil {
		return memory{}, err
	}
	return decoded, nil
}

func within(turns []memory, room int) []memory {
	for i, turn := range slices.Backward(turns) {
		room -= turn.bytes
		if room < 0 {
			return turns[i+1:]
		}
	}
	return turns
}

// newest returns as many turns as the model is shown. It drops a third at a time, because a provider's cache holds
// only while the oldest stays the same.
func newest(turns []memory) []memory {
	if kept := within(turns, historyBytes); len(kept) == len(turns) {
		return turns
	}
	return within(turns, historyBytes*2/3)
}

// messages returns what comes ahead of a question. One with no aside ends the unsaved turns.
func (h *history) messages(ctx context.Context, hasAside bool) (messages []model.Message, conversation int) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if !h.loaded {
		h.load(ctx)
	}
	if !hasAside {
		h.unsaved = nil
	}
	for _, turn := range within(slices.Concat(h.saved, h.unsaved), historyBytes) {
		messages = append(messages, turn.messages...)
	}
	return messages, h.conversation
}

func (h *history) load(ctx context.Context) {
	turns, err := h.store.RecentTurns(ctx, historyBytes)
	h.loaded, h.saved = err == nil, nil
	for _, encoded := range turns {
		turn, damaged := decodeMemory(encoded)
		h.saved = append(h.saved, turn)
		err = errors.Join(err, damaged)
	}
	if err != nil {
		log.Printf("the history cannot be read: %v", err)
	}
}

func (h *history) forget() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.loaded, h.saved, h.unsaved = true, nil, nil
	h.conversation++
	h.store.ForgetTurns()
}

// add is called with the mutex held.
func (h *history) add(conversation int, messages []model.Message, hadAside bool, redactor *redact.Redactor) {
	if conversation != h.conversation {
		return
	}
	encoded := encode(messages)
	if len(encoded) > historyBytes/2 {
		// Its evidence would crowd out all else, or the turn itself. What was said is enough.
		messages = said(messages)
		messages[1].Content = shorten(messages[1].Content, historyBytes/4)
		encoded = encode(messages)
	}
	encoded, _ = redactor.JSON(encoded)
	turn, err := decodeMemory(encoded)
	switch {
	case err != nil:
		log.Printf("a turn cannot be remembered: %v", err)
	case hadAside:
		h.unsaved = newest(append(h.unsaved, turn))
	default:
		h.saved = newest(append(h.saved, turn))
		h.store.AddTurn(encoded)
	}
}
