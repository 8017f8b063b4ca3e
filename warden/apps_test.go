package warden

import (
	"testing"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/hosting"
)

func TestASecretForAnAppToComeLeavesTheAppsSkillOff(t *testing.T) {
	w := wardenWith(t)
	_, err := w.ownCall(t.Context()).changeApp(func(hosting.Job) (wire.AppStep, error) { return wire.AppStep{Done: true}, nil }, "shop")
	if testbed.Must(t, err); w.current.Load().state.Skills[appsSkill].Chosen {
		t.Error("the skill is on, with no app to look after")
	}
}

func TestTheDashboardsSaveOfAManifestIsJournaled(t *testing.T) {
	s := newSiege(t)
	s.ask(s.as(dashboard), "", string(wire.SaveApp), wire.AppChange{Name: "shop", Digest: "0123456789abcdef"})
	testbed.Has(t, s.Run("", "log"), "app.save", "shop 0123456789ab")
}
