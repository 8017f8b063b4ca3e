package warden

import (
	"fmt"
	"slices"
	"strings"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
)

// A page's card is about one of these, then its job's number and its product.
const (
	waitingPage  = "page"
	sentPage     = "sent-page"
	terminalPage = "review"
)

// maxSentCards bounds the cards that only offer the library. Beyond them, a page is shown without a button.
const maxSentCards = 3

func aboutPage(kind string, job wire.Job) string {
	return fmt.Sprintf("%s %d of %s", kind, job.Number, job.Product)
}

func (c *call) pagesOpen(kind string) (jobs []wire.Job) {
	for _, about := range c.desk.Abouts() {
		var job wire.Job
		if _, err := fmt.Sscanf(about, kind+" %d of %s", &job.Number, &job.Product); err == nil {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func (c *call) openPages(wire.None) ([]int, error) {
	numbers := []int{}
	for _, job := range c.pagesOpen(waitingPage) {
		numbers = append(numbers, job.Number)
	}
	return numbers, nil
}

func (c *call) withdrawPages(product string) {
	for _, kind := range []string{waitingPage, sentPage} {
		for _, job := range c.pagesOpen(kind) {
			if job.Product == product {
				c.desk.Withdraw("its product was removed", aboutPage(kind, job))
			}
		}
	}
}

// proposePage asks for the owner's verdict. No line of the journal holds a word of the request or the page.
func (c *call) proposePage(job wire.Job) (wire.Step, error) {
	isSent := c.from == root && (job.Outcome == wire.Approved || job.Outcome == wire.Automatic)
	heading := "Send this page to a user of %s? (Job %d)"
	if isSent {
		heading = "This page has gone to a user of %s. (Job %d)"
	}
	text, err := c.describePage(heading, job)
	if err != nil {
		return wire.Step{}, err
	}
	reject := verdictChoice("Reject", job, wire.Verdict{})
	choices := []choice{verdictChoice("Approve", job, wire.Verdict{Approve: true})}
	if isSent {
		choices = nil
	}
	if job.Reused == 0 {
		also := ""
		if !isSent {
			also = "sends it too, and "
		}
		text.Say(`"Add to library" %skeeps it for the users of any product, so see that it holds nothing private.`, also)
		choices = slices.Insert(choices, 0, verdictChoice("Add to library", job, wire.Verdict{Approve: !isSent, ToLibrary: true}))
	}
	switch {
	case len(choices) == 0:
		return c.present(notice("%s", text), nil)
	case c.from == root:
		// A command declines the card that it gets no answer to, and that must reject nothing.
		choices = append(choices, cancel)
		if !isSent {
			choices = append(choices, reject)
		}
		return c.present(c.desk.Add(&card{About: aboutPage(terminalPage, job), Text: text.String(), Choices: choices, Unlisted: true, AtTerminal: true}), nil)
	case len(c.pagesOpen(waitingPage)) >= wire.MaxPageCards:
		return wire.Step{}, wire.Errorf(wire.Limit, `%d pages have a card already; "aromba intake review" has the others`, wire.MaxPageCards)
	}
	reject.Declines = true
	return c.present(c.desk.Add(&card{About: aboutPage(waitingPage, job), Text: text.String(), Choices: append(choices, reject)}), nil)
}

// announcePage shows the owner a page that goes out unseen, if they have named its occasion in just those words.
func (c *call) announcePage(job wire.Job) (wire.Step, error) {
	text, err := c.describePage("This page goes to one user of %s at once. (Job %d)", job)
	if err != nil {
		return wire.Step{}, err
	} else if job.Request != "" || job.Occasion.Product != job.Product || !slices.Contains(c.state.Occasions, job.Occasion) {
		return wire.Step{}, wire.Errorf(wire.Missing, "the owner has named no such occasion, so they must see the page first")
	}
	c.line.Subject += " for " + job.Occasion.Name
	if err := c.announce(c.line); err != nil {
		return wire.Step{}, err
	}
	if job.Reused != 0 {
		return c.present(notice("%s", text), nil)
	} else if len(c.pagesOpen(sentPage)) >= maxSentCards {
		text.Say(`"aromba intake review %d" can add it to the library.`, job.Number)
		return c.present(notice("%s", text), nil)
	}
	text.Say("Nobody else gets it unless you add it to the library, for the users of any product.")
	return c.present(c.ask(aboutPage(sentPage, job), text.String(), verdictChoice("Add to library", job, wire.Verdict{ToLibrary: true})), nil)
}

// describePage refuses a page that would not reach the owner whole, as when redaction would take a part of it.
func (c *call) describePage(heading string, job wire.Job) (*chore.Text, error) {
	if err := c.checkProduct(job.Product); err != nil {
		return nil, err
	}
	c.line.Subject = fmt.Sprintf("job %d of %s", job.Number, job.Product)
	var text, page chore.Text
	text.Say(heading, job.Product, job.Number)
	text.Quote("The product names the user:", job.User)
	text.Quote("The request, in the user's or the product's words:", job.Request)
	if slices.Contains(c.state.Occasions, job.Occasion) {
		text.Say("The product says that it is for %s, which you have made automatic.", job.Occasion.Name)
	} else if job.Request == "" {
		text.Say("It was written for an occasion that you have since ended or reworded.")
	}
	if job.Reused != 0 {
		page.Quote(fmt.Sprintf("The whole page, which is number %d of the library, in the assistant's words:", job.Reused), job.Preview)
	} else {
		page.Quote("The whole page, in the assistant's words:", job.Preview)
	}
	text.Gap()
	text.Say("%s", &page)
	text.Gap()
	shown, _ := c.redactor.String(text.String())
	if page.String() == "" || len(job.Preview) > wire.MaxPreview || len(job.Request) > wire.MaxAsked || len(job.User) > wire.MaxAsked ||
		!manifests.IsLine(job.User+job.Request+strings.ReplaceAll(job.Preview, "\n", "")) || !strings.Contains(shown, page.String()) {
		return nil, wire.Errorf(wire.Invalid, "no card could show that page exactly, so it cannot be approved")
	}
	return &text, nil
}

func verdictChoice(label string, job wire.Job, verdict wire.Verdict) choice {
	verdict.Job = job.Number
	return choice{Label: label, Act: func(c *call) (wire.Card, error) {
		shelved, err := askWorker(c.ctx, c.Warden, wire.DecideJob, verdict)
		var text chore.Text
		if err != nil {
			text.Quote(fmt.Sprintf("Job %d was not changed:", job.Number), fmt.Sprintf("%.300s", err))
			return refusal("%s", &text), nil
		}
		c.desk.Withdraw("it was answered elsewhere", aboutPage(waitingPage, job), aboutPage(sentPage, job))
		if verdict.Approve {
			text.Say("The page of job %d is on its way to %s.", job.Number, job.Product)
		} else if !verdict.ToLibrary {
			text.Say("The page of job %d is rejected. %s is told only that.", job.Number, job.Product)
		}
		if verdict.ToLibrary {
			text.Say("It is page %d of the library.", shelved.Number)
		}
		return notice("%s", &text), nil
	}}
}
