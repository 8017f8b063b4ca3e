package warden

import (
	"fmt"
	"strings"
	"time"

	"aromba/internal/wire"
	"aromba/warden/chore"
	"aromba/warden/hosting"
	"aromba/warden/state"
)

const (
	appsSkill = "apps"
	// lastChanges is how much of an app's history a skill is given.
	lastChanges = 5
	// maxEdits is the most of a manifest's changes that fits on a card.
	maxEdits = 2000
)

// watchApps turns the apps skill on with the first app, unless the owner has turned it off.
func (c *call) watchApps() error {
	if saved := c.current.Load().state.Skills[appsSkill]; saved.Chosen || saved.Off {
		return nil
	}
	return c.commit(string(wire.SwitchSkill), appsSkill+" on", func(s *state.State) {
		saved := s.Skills[appsSkill]
		saved.Chosen = true
		s.Skills[appsSkill] = saved
	})
}

// seeApps gives a skill its view of the apps.
func (c *call) seeApps(ask wire.AppQuery) (seen wire.SeenApps, err error) {
	if err := c.grant.Has("apps", c.grant.Manifest.Permissions.Apps); err != nil {
		return seen, err
	}
	c.line.Subject = fmt.Sprintf("%.40s", ask.Name)
	details, err := c.apps.Examine(c.ctx, ask.Name)
	_, unwatched := c.grantOf(appsSkill)
	for _, detail := range details {
		app := wire.SeenApp{Name: detail.Name, State: detail.State, Addresses: detail.Addresses, Version: detail.Version, Commit: detail.Commit,
			Applied: detail.Applied, Back: detail.Back, Edited: detail.Edited, Busy: detail.Doing != "", AtTerminal: detail.AtTerminal, Watched: unwatched == nil}
		for _, process := range detail.Processes {
			app.Restarts, app.Memory = app.Restarts+process.Restarts, app.Memory+process.Memory
			if process.Fault != "" {
				app.Faults = append(app.Faults, fmt.Sprintf("its %s process %s", process.Name, process.Fault))
			}
		}
		for i := 0; ask.Name != "" && i < min(lastChanges, len(detail.History)); i++ {
			event := detail.History[i]
			app.Changes = append(app.Changes, strings.TrimSuffix(fmt.Sprintf("%s %s: %s", event.Time.In(c.zone).Format("2 Jan 15:04"), event.What, event.Fault), ": "))
		}
		seen.Apps = append(seen.Apps, app)
	}
	if err != nil || ask.Name == "" || ask.Lines == 0 || details[0].History == nil {
		return seen, err
	}
	log, err := c.apps.Logs(c.ctx, wire.AppLogWish{Name: ask.Name, Lines: ask.Lines, OwnOnly: true})
	for _, line := range log.Lines {
		c.text = fmt.Appendf(c.text, "%s %s: %s\n", line.Time.In(c.zone).Format(time.TimeOnly), line.From, c.hidden.Hide([]byte(line.Text)))
	}
	return seen, err
}

// proposeApp asks the owner to restart, apply or roll back an app. A yes holds for the app as the card showed it.
func (c *call) proposeApp(ask wire.ChoreRun) (wire.Step, error) {
	name := ask.Values["app"]
	c.line.Subject = fmt.Sprintf("%s %.40s", ask.Name, name)
	shown, err := c.apps.Show(c.ctx, name)
	switch {
	case err != nil:
		return wire.Step{}, err
	case shown.AtTerminal:
		return wire.Step{}, wire.Errorf(wire.Refused, `%s is changed only at the terminal, with "aromba app"`, name)
	case shown.Version == 0 && ask.Name != string(wire.ApplyApp):
		return wire.Step{}, wire.Errorf(wire.Missing, "%s is not applied; apply it first", name)
	}
	var text chore.Text
	label, change := "Restart", func(job hosting.Job) (wire.AppStep, error) { return c.apps.Restart(job, name) }
	switch ask.Name {
	case string(wire.RestartApp):
		text.Say("Restart the app %s?", name)
		text.Say("%s What it holds only in memory is lost.", c.apps.Restarting(name))
	case string(wire.RollBackApp):
		if shown.Back == 0 {
			return wire.Step{}, wire.Errorf(wire.Missing, "%s has no earlier version to go back to", name)
		}
		label, change = "Roll back", func(job hosting.Job) (wire.AppStep, error) { return c.apps.RollBack(job, name) }
		text.Say("Roll the app %s back from version %d to version %d?", name, shown.Version, shown.Back)
		text.Say("Its data and secrets stay as they are now. To come forward again, apply or deploy it anew.")
	default:
		plan, err := c.apps.Plan(hosting.Job{Context: c.ctx}, name)
		if err != nil {
			return wire.Step{}, err
		} else if len(plan.Edits) > maxEdits || c.checkShowable(plan.Edits) != nil {
			return wire.Step{}, wire.Errorf(wire.Limit, `no card can show all that has changed, which is over %d bytes or has a secret or a control character; see "aromba app plan %s" at the terminal`, maxEdits, name)
		}
		label, change = "Apply", func(job hosting.Job) (wire.AppStep, error) {
			return c.apps.Apply(job, wire.AppChange{Name: name, Digest: plan.Digest})
		}
		text.Say("Apply the manifest of the app %s?", name)
		if plan.Edits != "" {
			text.Quote("These lines have changed:", strings.Split(strings.TrimSpace(plan.Edits), "\n")...)
		}
		text.List("What happens:", plan.Effects)
	}
	text.Say("If it does not come up healthy, what was there is put back.")
	return c.present(c.ask(c.line.Subject, text.String(), choice{Label: label, Act: func(c *call) (wire.Card, error) {
		if now, err := c.apps.Show(c.ctx, name); err != nil || now.Version != shown.Version || now.Back != shown.Back {
			return refusal("%s has been changed since that card, so nothing was done. Ask again.", name), nil
		}
		return c.tellOfApp(ask.Name, name, change), nil
	}}), nil)
}

// tellOfApp makes a change that the owner has agreed to, and returns the card of its result.
func (c *call) tellOfApp(action, name string, change func(hosting.Job) (wire.AppStep, error)) wire.Card {
	answering := c.line
	c.line.Action = action
	step, err := c.changeApp(func(job hosting.Job) (wire.AppStep, error) {
		job.AtTerminal = false // the card was shown for what a tap may do
		return change(job)
	}, name)
	c.record(c.line, err)
	c.line, c.announced = answering, true
	var text chore.Text
	if err != nil {
		text.Quote("That did not work:", strings.Split(fmt.Sprintf("%.2500s", err), "\n")...)
		return refusal("%s", &text)
	}
	text.Say("%s", step.Said)
	text.List("Also:", step.Notes)
	return notice("%s", &text)
}
