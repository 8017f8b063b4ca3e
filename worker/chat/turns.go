package chat

import (
	"strings"

	"aromba/internal/wire"
)

// Stopped is the answer to a /stop that has ended something.
const Stopped = "Stopped."

func (e exchange) turnCommands() []command {
	return []command{
		{wire.Command{Name: "stop", Summary: "Stop the answer that is under way", Topics: []string{"cancel", "abort"}}, e.stop},
		{wire.Command{Name: "new", Summary: "Forget this conversation, and begin another", Topics: []string{"forget", "reset"}}, e.beginAnew},
		{wire.Command{Name: "cost", Usage: "[CAP]", Summary: "What the model has cost, and its daily cap",
			Topics: []string{"cost", "spend", "spent", "budget", "dollar", "money"}}, e.cost},
	}
}

func (e exchange) stop(words []string) (string, error) {
	if e.Assistant.Stop() {
		return Stopped, nil
	} else if len(words) > 0 {
		return "/stop only stops an answer of mine. To stop a service, send it like this:\n/run systemctl stop nginx", nil
	}
	return "No answer is under way.", nil
}

func (e exchange) beginAnew(words []string) (string, error) {
	if len(words) > 0 {
		return "Send /new alone, and then your question.", nil
	}
	e.Assistant.Forget()
	return "This is a new conversation. I have forgotten the last one.", nil
}

func (e exchange) cost(words []string) (string, error) {
	if len(words) == 0 {
		spending, err := e.Assistant.Spending(e.ctx)
		return spending.String() + "\n\nTo change the cap, send it in dollars:\n/cost 2.50", err
	}
	limit, err := wire.ParseCap(strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(e.rest), "--"), "cap"))
	if err != nil {
		return "", err
	}
	return propose(e, wire.ProposeCap, limit)
}
