package faketelegram

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"
)

const maxRequest = 50 << 20

// A request holds the parameters of every method that is carried out here.
type request struct {
	ChatID          any                       `json:"chat_id"`
	Thread          int                       `json:"message_thread_id"`
	MessageID       int                       `json:"message_id"`
	Draft           int64                     `json:"draft_id"`
	ParseMode       string                    `json:"parse_mode"`
	CaptionEntities []models.MessageEntity    `json:"caption_entities"`
	Preview         models.LinkPreviewOptions `json:"link_preview_options"`
	Silent          bool                      `json:"disable_notification"`
	Protected       bool                      `json:"protect_content"`
	Tap             string                    `json:"callback_query_id"`
	Alert           bool                      `json:"show_alert"`
	FileID          string                    `json:"file_id"`
	Allowed         []string                  `json:"allowed_updates"`
	DropPending     bool                      `json:"drop_pending_updates"`
	Markup          struct {
		Rows [][]struct {
			Text, URL string
			Data      *string `json:"callback_data"`
		} `json:"inline_keyboard"`
	} `json:"reply_markup"`
	Reply struct {
		MessageID int  `json:"message_id"`
		Optional  bool `json:"allow_sending_without_reply"`
	} `json:"reply_parameters"`
	Scope struct {
		ChatID any `json:"chat_id"`
		Type   string
	}
	Text, Caption, Action, URL string
	Entities                   []models.MessageEntity
	Commands                   []models.BotCommand
	Offset, Timeout            int64
	Limit                      *int

	files map[string]*File
	ctx   context.Context
}

var errNotUTF8 = errors.New("strings must be encoded in UTF-8")

// read checks a request against the description.
func (s *Server) read(method string, r *http.Request) (*request, *refusal) {
	values, err := s.values(method, r)
	if r.Context().Err() != nil || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, badGateway // the bot was killed as it spoke
	} else if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, &refusal{Code: http.StatusRequestEntityTooLarge, Description: "Request Entity Too Large", fault: "the request is over 50 MB"}
	}
	if s.api != nil {
		shape, known := s.api.Methods[method]
		if !known {
			return nil, &refusal{Code: http.StatusNotFound, Description: "Not Found", fault: "there is no such method"}
		} else if err == nil {
			err = s.api.checkFields(method, values, shape)
		}
	}
	if err != nil {
		return nil, fault("%v", err)
	}
	parsed := &request{files: map[string]*File{}, ctx: r.Context()}
	for name, value := range values {
		if file, isFile := value.(File); isFile {
			parsed.files[name] = &file
			delete(values, name)
		}
	}
	encoded, _ := json.Marshal(values)
	if err := decode(encoded, parsed); err != nil {
		return nil, fault("%v", err)
	}
	return parsed, nil
}

// values gathers parameters from the query, and from a body in any of its three forms.
func (s *Server) values(method string, r *http.Request) (object, error) {
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxRequest))
	if err != nil {
		return nil, err
	}
	values, form := object{}, r.URL.Query()
	switch kind, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); {
	case len(body) == 0:
	case kind == "application/json" && (!utf8.Valid(body) || escapesHalfAPair(body)):
		return nil, errNotUTF8
	case kind == "application/json":
		if decode(body, &values) != nil || values == nil {
			err = errors.New("can't parse JSON object")
		}
	case kind == "application/x-www-form-urlencoded":
		form, err = url.ParseQuery(r.URL.RawQuery + "&" + string(body))
	case kind == "multipart/form-data":
		err = readParts(multipart.NewReader(bytes.NewReader(body), parameters["boundary"]), form, values)
	default:
		err = fmt.Errorf("a body of type %q is not read", kind)
	}
	if err != nil {
		return nil, err
	}
	for name, given := range form {
		if !utf8.ValidString(given[0]) {
			return nil, errNotUTF8
		} else if len(given) > 1 || values[name] != nil {
			return nil, fmt.Errorf("%s is given twice", name)
		}
		var value any
		if s.isText(method, name) || decode([]byte(given[0]), &value) != nil {
			value = given[0]
		}
		values[name] = value
	}
	return values, nil
}

// isText reports whether a form's field is taken as it stands. The others hold JSON.
func (s *Server) isText(method, name string) bool {
	if s.api == nil {
		return name == "text" || name == "caption" || name == "callback_query_id"
	}
	field, _ := s.api.Methods[method].field(name)
	return slices.Contains(field.Types, "String")
}

func readParts(parts *multipart.Reader, form url.Values, values object) error {
	for {
		part, err := parts.NextPart()
		if err == io.EOF {
			return nil
		}
		var content []byte
		if err == nil {
			content, err = io.ReadAll(part)
		}
		if err != nil {
			return fmt.Errorf("can't parse the form: %v", err)
		} else if part.FileName() != "" {
			values[part.FormName()] = File{Name: part.FileName(), Content: content}
		} else {
			form.Add(part.FormName(), string(content))
		}
	}
}

func decode(encoded []byte, into any) error {
	if !json.Valid(encoded) {
		return errors.New("not JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// escapesHalfAPair finds a lone surrogate, which encoding/json would quietly replace.
func escapesHalfAPair(encoded []byte) bool {
	open := false
	for i := 0; i < len(encoded); i++ {
		var unit uint64
		if encoded[i] == '\\' {
			i++
			if i+4 < len(encoded) && encoded[i] == 'u' {
				unit, _ = strconv.ParseUint(string(encoded[i+1:i+5]), 16, 16)
				i += 4
			}
		}
		if open != (unit&0xFC00 == 0xDC00) {
			return true
		}
		open = unit&0xFC00 == 0xD800
	}
	return false
}
