package relay

import (
	"bytes"
	"image/png"
	"slices"

	"aromba/internal/link"
	"aromba/internal/relay/telegram"
)

const (
	// headingRoom is for the mark, and the longest name with its number.
	headingRoom = maxName + 16
	// An answer of more parts than this becomes its first part and a file.
	maxParts = 4
	// Text past this size is sure to become a file, so it is not all formatted.
	maxFormatted = 128 << 10
)

// A part is one message in the chat: text, or else a file.
type part struct {
	Text      telegram.Formatted  `json:",omitzero"`
	Buttons   [][]telegram.Button `json:",omitempty"`
	File      *telegram.File      `json:",omitempty"`
	IsPicture bool                `json:",omitempty"`
}

func (p part) bytes() int {
	if p.File != nil {
		return len(p.File.Content)
	}
	return len(p.Text.Text) + 100*len(p.Text.Entities)
}

// compose cuts content into messages, none of which holds the mark. What must be whole, as a card
// must, never goes in a file.
func compose(content link.Content, buttons [][]link.Button, whole bool) (parts []part) {
	if size, err := png.DecodeConfig(bytes.NewReader(content.Picture)); err == nil {
		fits := size.Width+size.Height <= 10_000 && max(size.Width, size.Height) <= 20*min(size.Width, size.Height)
		parts = append(parts, part{File: &telegram.File{Name: "picture.png", Content: content.Picture}, IsPicture: fits})
	}
	format, name, shown := telegram.Plain, "answer.txt", content.Text
	if content.Markdown {
		format, name = telegram.Markdown, "answer.md"
	}
	if !whole {
		shown = shown[:min(len(shown), maxFormatted)]
	}
	keyboard, fits := keyboardOf(buttons)
	formatted := format(shown)
	if !fits {
		formatted = telegram.Join(formatted, telegram.Plain("\n\nTelegram cannot show this card's buttons. Answer it with \"aromba chat\"."))
	}
	texts := telegram.Split(formatted, headingRoom)
	isCut := !whole && (len(texts) > maxParts || len(shown) < len(content.Text))
	if isCut {
		texts = texts[:min(len(texts), 1)]
	}
	if len(texts) == 0 && keyboard != nil {
		texts = []telegram.Formatted{{}} // the heading carries the buttons
	}
	for _, text := range texts {
		parts = append(parts, part{Text: text})
	}
	if keyboard != nil {
		parts[len(parts)-1].Buttons = keyboard
	}
	if !isCut {
		return parts
	} else if all := telegram.Unmarked(content.Text); all != "" {
		parts = append(parts, part{File: &telegram.File{Name: name, Content: []byte(all)}})
	}
	return parts
}

// keyboardOf gives all of the buttons or none, since half a choice is another choice.
func keyboardOf(rows [][]link.Button) (keyboard [][]telegram.Button, fits bool) {
	count := 0
	for _, given := range rows {
		var buttons []telegram.Button
		for _, button := range given {
			label := oneLine(button.Label, 64)
			count++
			if count > 100 || isBlank(label) || button.Data == "" || len(button.Data) > telegram.MaxButtonData {
				return nil, false
			}
			buttons = append(buttons, telegram.Button{Label: label, Data: button.Data})
		}
		keyboard = slices.AppendSeq(keyboard, slices.Chunk(buttons, 8))
	}
	return keyboard, true
}

// headed puts the server's name before a part where it is needed. This is the only place that writes the mark.
func headed(w *row, s *server) telegram.Formatted {
	if s == nil || !w.Warden && len(s.chat.servers) == 1 {
		return w.Text
	}
	heading := telegram.Plain(s.Name).Bold()
	if w.Warden {
		heading = telegram.Join(telegram.Formatted{Text: telegram.Mark + " "}, heading)
	}
	if w.Text.Text == "" {
		return heading
	}
	return telegram.Join(heading, telegram.Plain("\n"), w.Text)
}
