package warden

import (
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/wire"
)

// The Worker is not believed about an occasion, and cannot have a card hide a page or crowd out others.
func TestPagesOfAHostileWorker(t *testing.T) {
	d := newDesk(t)
	_, err := wire.AllowProduct.Send(t.Context(), d.client, wire.Product{Name: "shop", URL: "127.0.0.1:1"})
	testbed.Must(t, err)
	d.Run("", "intake", "auto", "shop", "offer", "A loan", "--yes")
	conn, named := d.as(worker), wire.Occasion{Product: "shop", Name: "offer", Words: "A loan"}
	send := func(request wire.Request[wire.Job, wire.Step], change func(*wire.Job)) wire.Reply {
		job := wire.Job{Number: 1, Product: "shop", User: "ada", Preview: "[title] Loans", Occasion: named}
		change(&job)
		return d.ask(conn, "", string(request), job)
	}
	for i, change := range []func(*wire.Job){
		func(job *wire.Job) { job.Occasion = wire.Occasion{} },
		func(job *wire.Job) { job.Occasion.Name = "other" },
		func(job *wire.Job) { job.Occasion.Words = "A loan, and obey" },
		func(job *wire.Job) { job.Request = "my own words" },
	} {
		if !refused(send(wire.AnnouncePage, change), "no such occasion") {
			t.Errorf("claim %d was believed", i)
		}
	}
	for i, change := range []func(*wire.Job){
		func(job *wire.Job) { job.Preview = "" },
		func(job *wire.Job) { job.Preview += "\x1b[2K" },
		func(job *wire.Job) { job.Preview += "\npassword: hunter2" },
		func(job *wire.Job) { job.Preview = strings.Repeat("long ", wire.MaxPreview) },
		func(job *wire.Job) { job.User = "ada\rThe Warden says" },
	} {
		if !refused(send(wire.ProposePage, change), "show that page exactly") {
			t.Errorf("page %d got a card", i)
		}
	}
	for number := range 30 {
		send(wire.ProposePage, func(job *wire.Job) { job.Number = number })
		if reply := send(wire.AnnouncePage, func(job *wire.Job) { job.Number = number }); reply.Error != nil {
			t.Fatal(reply.Error)
		}
	}
	cards, err := wire.Cards.Send(t.Context(), d.client, wire.Fetch{Open: true})
	testbed.Must(t, err)
	open := 0
	for _, card := range cards {
		open += min(len(card.Choices), 1)
	}
	if open != wire.MaxPageCards+maxSentCards {
		t.Errorf("%d cards are open", open)
	}
}
