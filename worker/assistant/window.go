package assistant

import (
	"slices"
	"strings"

	"aromba/worker/model"
)

// Text is weighed in thirds of a token, since each provider counts by a tokenizer of its own. A byte weighs one, which is
// a little more than is usual, and a digit three, since many models give each digit of a log a token.
const (
	perToken = 3
	// markup is the weight of what a model's template puts around a message, a call or a tool.
	markup = 24

	// mostRoom bounds what one request can cost, however wide the window.
	mostRoom  = 192 << 10
	leastRoom = 2 << 10

	// A result is shortened to no less than leastResult bytes, and other text, which has a label ahead of its wrapper, to leastText.
	leastResult = 160
	leastText   = 600
)

// roomIn returns the weight that a request can have, and leave an eighth of the window for the reply.
func roomIn(window int) int { return min(window-window/8, mostRoom/perToken) * perToken }

func weighText[Text ~string | ~[]byte](text Text) int {
	weight := len(text)
	for i := range len(text) {
		if text[i]-'0' < 10 {
			weight += perToken - 1
		}
	}
	return weight
}

func weigh(messages ...model.Message) (weight int) {
	for _, message := range messages {
		weight += markup + weighText(message.Content)
		for _, call := range message.ToolCalls {
			weight += markup + weighText(call.Function.Name) + weighText(call.Function.Arguments)
		}
	}
	return weight
}

func weighTools(tools []model.Tool) (weight int) {
	for _, tool := range tools {
		weight += markup + weighText(tool.Name) + weighText(tool.Description) + weighText(tool.Parameters)
	}
	return weight
}

// fit returns as much of a conversation as room takes. What goes first is what was seen longest ago, and a call
// never goes without its results. The question and the last step always stay, so those can be over.
func fit(messages []model.Message, room int) []model.Message {
	if weigh(messages...) <= room {
		return messages
	}
	begins := lastQuestion(messages)
	current := fitTurn(slices.Clone(messages[begins:]), room)
	room -= weigh(current...)

	earlier, over := split(messages[:begins], "user"), weigh(messages[:begins]...)-room
	for i := 0; i < len(earlier) && over > 0; i++ {
		over -= weigh(earlier[i]...) - weigh(said(earlier[i])...)
		earlier[i] = said(earlier[i])
	}
	for ; len(earlier) > 0 && over > 0; earlier = earlier[1:] {
		over -= weigh(earlier[0]...)
	}
	return slices.Concat(append(earlier, current)...)
}

// fitTurn changes the messages that it is given.
func fitTurn(messages []model.Message, room int) []model.Message {
	question, steps := messages[0], split(messages[1:], "assistant")
	if len(steps) == 0 {
		return messages
	}
	older, last := steps[:len(steps)-1], steps[len(steps)-1]
	room -= weigh(question)
	// The older steps can have all that the last does not need, and a third in any case.
	left := fitResults(last, room-min(room/3, weigh(slices.Concat(older...)...)))
	for len(older) > 0 && fitResults(slices.Concat(older...), room-left) > room-left {
		older = older[1:]
	}
	kept := slices.Concat(older...)
	fitResults(kept, room-left)
	return slices.Concat([]model.Message{question}, kept, last)
}

// fitResults shortens the longest results until the messages fit or none can be shorter, and returns their weight.
func fitResults(messages []model.Message, room int) int {
	whole := slices.Clone(messages)
	for most := maxResult; weigh(messages...) > room && most > leastResult; {
		most = max(most*4/5, leastResult)
		for i, message := range whole {
			if message.Role == "tool" {
				messages[i].Content = shorten(message.Content, most)
			}
		}
	}
	return weigh(messages...)
}

// shorten cuts from the middle, which leaves a wrapper whole, a report its heading and a log its newest lines.
func shorten(text string, most int) string {
	const gap = "\n[some is left out here]\n"
	if len(text) <= most {
		return text
	}
	half := (most - len(gap)) / 2
	return strings.ToValidUTF8(text[:half], "") + gap + strings.ToValidUTF8(text[len(text)-half:], "")
}

// said is an ended turn without its evidence.
func said(messages []model.Message) []model.Message {
	if len(messages) <= 2 {
		return messages
	}
	return []model.Message{messages[0], messages[len(messages)-1]}
}

func lastQuestion(messages []model.Message) int {
	at := len(messages) - 1
	for messages[at].Role != "user" {
		at--
	}
	return at
}

// split begins a part at each message of a role: a turn at "user", and a step at "assistant".
func split(messages []model.Message, role string) (parts [][]model.Message) {
	begins := 0
	for end := 1; end <= len(messages); end++ {
		if end == len(messages) || messages[end].Role == role {
			parts = append(parts, messages[begins:end])
			begins = end
		}
	}
	return parts
}
