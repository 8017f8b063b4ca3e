package state

import (
	"os"
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/warden/integrity"
)

func TestWhatALaterVersionWroteIsKept(t *testing.T) {
	path := t.TempDir() + "/state.json"
	testbed.Must(t, integrity.Write(path, []byte(`{"format": 1, "panicked": true, "apps": {"shop": [9007199254740993]}, "prod": {"strict": true},
		"skills": {"kept": {"off": true, "pinned": "a"}, "removed": {"pinned": "b"}}, "chores": {}}`)))
	saved, err := Load(path)
	testbed.Must(t, err)
	for _, edit := range []func(*State){
		func(s *State) { s.Fences, s.Ladder.Step, s.Prod.On = []string{"/srv"}, 0, true },
		func(s *State) {
			delete(s.Skills, "removed")
			s.EditSkill("kept", func(kept *Skill) { kept.Off = false })
		},
		func(s *State) { s.Skills["removed"] = Skill{} },
	} {
		saved, err = saved.Edit(path, edit)
		testbed.Must(t, err)
	}
	content, err := os.ReadFile(path)
	edit, unsealed := integrity.Check(path)
	testbed.Must(t, err, unsealed)
	written := strings.Join(strings.Fields(string(content)), "")
	testbed.Has(t, written, `"apps":{"shop":[9007199254740993]}`, `"kept":{"pinned":"a"}`, `"prod":{"on":true,"strict":true}`, `"fences":["/srv"]`)
	if testbed.HasNot(t, written, `"b"`, "panicked"); edit != nil {
		t.Errorf("the seal is broken: %+v", edit)
	}
}
