package telegram

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"time"
)

// An Update is something that happened in a chat, of which only the chat's id has been read.
type Update struct {
	ID   int64
	Chat int64 // 0 if it names none that can be read
	Raw  json.RawMessage
	// Ahead is how far this machine's clock is ahead of the one that dated it.
	Ahead time.Duration
}

// GetUpdates waits up to wait for updates whose ID is offset or more. It also confirms all earlier
// ones, which Telegram then forgets: pass the ID after the last one that is safely stored.
func (c *Client) GetUpdates(ctx context.Context, offset int64, wait time.Duration) ([]Update, error) {
	reply, err := c.post(ctx, "getUpdates", fields{
		"offset":          offset,
		"timeout":         int(wait / time.Second),
		"allowed_updates": []string{"message", "edited_message", "callback_query", "my_chat_member"},
	}, wait+patience)
	if err != nil {
		return nil, err
	}
	updates, err := readUpdates(reply)
	if err != nil && len(updates) == 0 {
		return nil, c.failed("getUpdates", Unknown, "its reply cannot be read: "+err.Error())
	}
	for i := range updates {
		updates[i].Ahead = time.Duration(c.ahead.Load())
	}
	return updates, nil
}

// readUpdates returns the updates that come before any fault, so that a batch over the size cap
// is taken in pieces. A first update that cannot be taken at all comes with its ID alone, so that
// it can be confirmed and passed.
func readUpdates(reply []byte) (updates []Update, err error) {
	decoder := json.NewDecoder(bytes.NewReader(reply))
	if err := seek(decoder, "result"); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	first := decoder.InputOffset()
	for decoder.More() {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil && len(updates) > 0 {
			return updates, err
		} else if err != nil {
			var passed Update
			decoder = json.NewDecoder(bytes.NewReader(reply[first:]))
			if seek(decoder, "update_id") != nil || decoder.Decode(&passed.ID) != nil {
				return nil, err
			}
			return []Update{passed}, nil
		}
		if update := glance(raw); update.ID > 0 {
			updates = append(updates, update)
		}
	}
	return updates, nil
}

// seek enters an object and stops before the value of key.
func seek(decoder *json.Decoder, key string) error {
	if _, err := decoder.Token(); err != nil {
		return err
	}
	for {
		if found, err := decoder.Token(); err != nil || found == key {
			return err
		}
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return err
		}
	}
}

func glance(raw json.RawMessage) Update {
	type inChat struct{ Chat struct{ ID int64 } }
	var update struct {
		ID      int64 `json:"update_id"`
		Message inChat
		Edited  inChat                   `json:"edited_message"`
		Member  inChat                   `json:"my_chat_member"`
		Tap     struct{ Message inChat } `json:"callback_query"`
	}
	json.Unmarshal(raw, &update) // a field of the wrong type stays zero, and the others are still read
	chat := cmp.Or(update.Message, update.Edited, update.Member, update.Tap.Message).Chat.ID
	return Update{ID: update.ID, Chat: chat, Raw: raw}
}
