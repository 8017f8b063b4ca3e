package alerts

import "slices"

// Announce tells the owner something that is no alert, and that no quiet hours or rate hold back. With no chat,
// it waits for a terminal, where it replaces any that waits under the same subject, unless that is empty.
func (d *Desk) Announce(subject, text string) {
	defer d.hold()()
	if d.Chat != "" {
		d.post(Message{Text: text})
		d.notice(text)
		return
	}
	d.Unheard = slices.DeleteFunc(d.Unheard, func(waiting Message) bool { return subject != "" && waiting.Key == subject })
	d.Unheard = append(d.Unheard[max(0, len(d.Unheard)+1-maxOutbox):], Message{Key: subject, Text: text})
	d.wakeWaiters()
}

// takeUnheard hands what has waited to one terminal.
func (d *Desk) takeUnheard() (texts []string) {
	d.mutex.Lock()
	waits := len(d.Unheard) > 0
	d.mutex.Unlock()
	if !waits {
		return nil
	}
	defer d.holdAndSave()()
	for _, message := range d.Unheard {
		texts = append(texts, message.Text)
	}
	d.Unheard = nil
	return texts
}
