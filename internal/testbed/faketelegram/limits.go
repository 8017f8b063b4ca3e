package faketelegram

import (
	"bytes"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"
)

// These are the limits that the description gives only in prose, or not at all.

var (
	styles      = strings.Fields("bold italic underline strikethrough spoiler")
	quotations  = strings.Fields("blockquote expandable_blockquote")
	entityTypes = slices.Concat(styles, quotations, strings.Fields(
		"mention hashtag cashtag bot_command url email phone_number code pre text_link text_mention custom_emoji date_time"))
	actions = strings.Fields(
		"typing upload_photo record_video upload_video record_voice upload_voice upload_document choose_sticker find_location record_video_note upload_video_note")
	commandName = regexp.MustCompile(`^[a-z0-9_]{1,32}$`)
)

func units(text string) int { return len(utf16.Encode([]rune(text))) }

func isBlank(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf) && r != '\u2800' })
}

func checkText(r *request) *refusal {
	switch {
	case isBlank(r.Text):
		return fault("message text is empty")
	case units(r.Text) > 4096:
		return fault("message is too long")
	}
	return checkEntities(r.Text, r.Entities)
}

func checkCaption(r *request) *refusal {
	if units(r.Caption) > 1024 {
		return fault("message caption is too long")
	}
	return checkEntities(r.Caption, r.CaptionEntities)
}

// checkEntities also refuses what Telegram would quietly drop or rearrange: entities past the
// hundredth, empty ones, and those that nest as its rules forbid.
func checkEntities(text string, entities []models.MessageEntity) *refusal {
	if len(entities) > 100 {
		return fault("ENTITIES_TOO_LONG")
	}
	encoded := utf16.Encode([]rune(text))
	inPair := func(at int) bool { return at < len(encoded) && encoded[at]&0xFC00 == 0xDC00 }
	byteAt := func(at int) int { return len(string(utf16.Decode(encoded[:at+1]))) }
	for i, entity := range entities {
		end := entity.Offset + entity.Length
		switch {
		case !slices.Contains(entityTypes, string(entity.Type)):
			return fault("can't parse MessageEntity: Unsupported type specified")
		case entity.Offset < 0 || entity.Offset >= len(encoded):
			return fault("entity begins after the end of the text at UTF-16 offset %d", entity.Offset)
		case entity.Length <= 0:
			return fault("receive an entity with incorrect length %d", entity.Length)
		case entity.Length > len(encoded)-entity.Offset:
			return fault("entity beginning at UTF-16 offset %d ends after the end of the text at UTF-16 offset %d", entity.Offset, end)
		case inPair(entity.Offset):
			return fault("entity begins in a middle of a UTF-16 symbol at byte offset %d", byteAt(entity.Offset))
		case inPair(end):
			return fault("entity beginning at UTF-16 offset %d ends in a middle of a UTF-16 symbol at byte offset %d", entity.Offset, byteAt(end))
		}
		for _, other := range entities[:i] {
			if other.Offset < end && entity.Offset < other.Offset+other.Length && !mayHold(entity, other) && !mayHold(other, entity) {
				return fault("entities %s at %d and %s at %d may not overlap", other.Type, other.Offset, entity.Type, entity.Offset)
			}
		}
	}
	return nil
}

func mayHold(outer, inner models.MessageEntity) bool {
	isStyle := func(entity models.MessageEntity) bool { return slices.Contains(styles, string(entity.Type)) }
	isCode := func(entity models.MessageEntity) bool { return entity.Type == "code" || entity.Type == "pre" }
	switch {
	case inner.Offset < outer.Offset || inner.Offset+inner.Length > outer.Offset+outer.Length:
		return false
	case slices.Contains(quotations, string(outer.Type)):
		return !slices.Contains(quotations, string(inner.Type))
	}
	return (isStyle(outer) || isStyle(inner)) && !isCode(outer) && !isCode(inner)
}

// buttons returns the request's inline keyboard.
func (r *request) buttons() (rows [][]Button, refused *refusal) {
	count := 0
	for _, given := range r.Markup.Rows {
		var row []Button
		for _, button := range given {
			count++
			switch {
			case count > 100 || len(given) > 8:
				return nil, fault("reply markup is too long")
			case isBlank(button.Text):
				return nil, fault("BUTTON_TEXT_INVALID")
			case button.URL != "":
				row = append(row, Button{Label: button.Text, URL: button.URL})
			case button.Data == nil || *button.Data == "":
				return nil, fault("can't parse inline keyboard button: Text buttons are unallowed in the inline keyboard")
			case len(*button.Data) > 64:
				return nil, fault("BUTTON_DATA_INVALID")
			default:
				row = append(row, Button{Label: button.Text, Data: *button.Data})
			}
		}
		if row != nil {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func checkCommands(commands []models.BotCommand) *refusal {
	if len(commands) > 100 {
		return fault("BOT_COMMANDS_TOO_MUCH")
	}
	for _, command := range commands {
		switch {
		case !commandName.MatchString(command.Command):
			return fault("BOT_COMMAND_INVALID")
		case isBlank(command.Description):
			return fault("command description must be non-empty")
		case utf8.RuneCountInString(command.Description) > 256:
			return fault("command description length must not exceed 256")
		}
	}
	return nil
}

func checkFile(file *File) *refusal {
	if file == nil {
		return fault("wrong file identifier/HTTP URL specified") // only uploads are known here
	} else if len(file.Content) == 0 {
		return fault("file must be non-empty")
	}
	return nil
}

func checkPhoto(file *File) *refusal {
	if refused := checkFile(file); refused != nil {
		return refused
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(file.Content))
	switch {
	case len(file.Content) > 10<<20:
		return fault("file of size %d bytes is too big for a photo; the maximum size is 10485760 bytes", len(file.Content))
	case err != nil:
		return fault("IMAGE_PROCESS_FAILED")
	case size.Width+size.Height > 10000 || max(size.Width, size.Height) > 20*min(size.Width, size.Height):
		return fault("PHOTO_INVALID_DIMENSIONS")
	}
	return nil
}
