package warden

import (
	"aromba/internal/wire"
	"aromba/warden/hosting"
)

var undoAdoption = onApp((*hosting.Host).UndoAdoption)

func (c *call) planAdoption(wish wire.AdoptionWish) (wire.AdoptionPlan, error) {
	c.line.Subject = wish.Name
	return c.apps.PlanAdoption(c.appJob(), wish)
}

func (c *call) adoptApp(wish wire.AdoptionWish) (wire.AppStep, error) {
	return c.changeApp(func(job hosting.Job) (wire.AppStep, error) { return c.apps.Adopt(job, wish) }, wish.Name)
}
