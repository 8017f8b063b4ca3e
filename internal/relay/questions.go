package relay

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"aromba/internal/relay/telegram"
)

const questionLife = time.Hour

var dropButton = telegram.Button{Label: "Drop it", Data: "drop"}

// A question holds a letter back until its sender says where it goes, if anywhere.
type question struct {
	Letter  letter
	Servers []int64
}

func (r *Relay) askWhich(c *chat, l letter, servers []*server) {
	asked := &question{Letter: l}
	var buttons []telegram.Button
	for _, s := range servers {
		asked.Servers = append(asked.Servers, s.Number)
		buttons = append(buttons, telegram.Button{Label: s.Name, Data: strconv.FormatInt(s.Number, 10)})
	}
	buttons = append(buttons, telegram.Button{Label: "All", Data: everyone})
	text := "Which server is that for?"
	if time.Since(l.Fresh) > staleAfter {
		text = "That was sent a while ago. Which server is it for, if it still stands?"
		buttons = append(buttons, dropButton)
	}
	r.ask(c, asked, text, slices.Collect(slices.Chunk(buttons, 3)))
}

func (r *Relay) askIfStill(s *server, l letter) {
	text := fmt.Sprintf("%s could not be reached when you sent %q, %s ago. Does it still stand?",
		s.Name, oneLine(cmp.Or(l.Text, "/"+l.Order), 100), lengthOf(time.Since(l.Fresh)))
	r.ask(s.chat, &question{l, []int64{s.Number}}, text, [][]telegram.Button{{{Label: "Send it", Data: everyone}, dropButton}})
}

func (r *Relay) ask(c *chat, asked *question, text string, buttons [][]telegram.Button) {
	if c.own.rows >= maxOwn {
		return
	}
	b := r.newBoard(c, board{Topic: asked.Letter.Topic, Question: asked})
	r.keepBoard(b, true, time.Now().Add(questionLife))
	r.enqueue(c, row{board: b, Topic: b.Topic, ReplyTo: asked.Letter.Message, part: part{Text: telegram.Plain(text), Buttons: buttons}})
}

// settle takes a tap on a question, and returns what to show whoever tapped.
func (r *Relay) settle(b *board, event telegram.Event) (toast string) {
	l := b.Question.Letter
	if event.From.ID != l.By.ID {
		return "Only whoever sent that message can answer this."
	}
	l.Fresh = time.Now()
	var names []string
	for _, number := range b.Question.Servers {
		chosen := event.Text == everyone || event.Text == strconv.FormatInt(number, 10)
		if s := r.servers[number]; chosen && s != nil && s.heeds(l.By.ID) {
			r.address(s, l)
			names = append(names, s.Name)
		}
	}
	outcome := "Dropped."
	if len(names) > 0 {
		outcome = "Sent to " + strings.Join(names, ", ") + "."
	}
	b.Question, b.Final = nil, true
	r.keepBoard(b, false, time.Time{})
	r.enqueue(b.chat, row{board: b, Topic: b.Topic, part: part{Text: telegram.Plain(outcome)}})
	return ""
}
