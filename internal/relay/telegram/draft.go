package telegram

import (
	"context"
	"regexp"
)

// addressLike is any word that Telegram might take for a link, and many that it would not.
var addressLike = regexp.MustCompile(`\S+(?:[.。．｡]|://)\S+`)

// SendMessageDraft shows text in a private chat for 30 seconds, or until the next message. A draft
// with the same id grows in place. It has no switch for link previews, so its addresses are sent as
// code, which is never a link, and its other styles are left out.
func (c *Client) SendMessageDraft(ctx context.Context, to Place, id int64, text string) error {
	var pieces []Formatted
	from := 0
	for i, word := range addressLike.FindAllStringIndex(text, MaxEntities) {
		if i == MaxEntities-1 {
			word[1] = len(text)
		}
		pieces = append(pieces, Formatted{Text: text[from:word[0]]}, Formatted{Text: text[word[0]:word[1]]}.Code())
		from = word[1]
	}
	request := to.fields().text(Join(append(pieces, Formatted{Text: text[from:]})...))
	delete(request, "link_preview_options")
	request["draft_id"] = id
	return c.call(ctx, "sendMessageDraft", request, nil)
}
