package warden

import (
	"cmp"
	"encoding"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"aromba/internal/testbed"
	"aromba/manifests"
	"aromba/warden/chore"
	"aromba/warden/gate"
	"aromba/warden/state"
	"aromba/warden/undo"
)

// shapeOf has a line for each member of a stored type.
func shapeOf(path string, of reflect.Type) (lines []string) {
	switch kind := of.Kind(); {
	case of.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return []string{path + " " + of.Name()}
	case kind == reflect.Map || kind == reflect.Slice || kind == reflect.Pointer:
		return shapeOf(path+map[reflect.Kind]string{reflect.Map: ".*", reflect.Slice: "[]"}[kind], of.Elem())
	case kind != reflect.Struct:
		return []string{fmt.Sprint(path, " ", kind)}
	}
	for field := range of.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json")+field.Tag.Get("toml"), ","); field.IsExported() {
			lines = append(lines, shapeOf(path+"."+cmp.Or(name, field.Name), field.Type)...)
		}
	}
	return lines
}

// After a rollback, an earlier version opens what this one has written.
func TestStoredMembersAreOnlyAdded(t *testing.T) {
	const list = "testdata/stored.txt"
	content, err := os.ReadFile(list)
	testbed.Must(t, err)
	listed := strings.Split(strings.TrimSpace(string(content)), "\n")
	now := slices.Concat(shapeOf("state", reflect.TypeFor[state.State]()), shapeOf("network", reflect.TypeFor[gate.List]()), shapeOf("run", reflect.TypeFor[undo.Run]()))
	for _, line := range listed {
		if !slices.Contains(now, line) {
			t.Errorf("%q is gone or has another type; keep it as it was, and add a new member", line)
		}
	}
	if added := slices.DeleteFunc(now, func(line string) bool { return slices.Contains(listed, line) }); len(added) > 0 {
		t.Errorf("add these lines to %s:\n%s", list, strings.Join(added, "\n"))
	}
}

func TestAReleaseChangesAChore(t *testing.T) {
	version := func(origin chore.Origin, safety, param string) *chore.Chore {
		header, err := manifests.ParseChore(fmt.Appendf(nil, "#!/bin/sh\n# name: old\n# summary: For tests\n# safety: %s\n# touches: /srv/old\n# param: %s int 30\n", safety, param))
		testbed.Must(t, err)
		return &chore.Chore{Chore: header, Origin: origin}
	}
	decided := func(origin chore.Origin, colour manifests.Colour) state.Chore {
		saved := version(origin, "yellow", "days ").Standing(state.Chore{})
		saved.On, saved.Colour, saved.Lowered, saved.Values, saved.Seen = true, colour, colour == manifests.Green, map[string]string{"days": "90"}, "a rehearsal"
		return saved
	}
	for want, now := range map[string]state.Chore{
		"true yellow map[days:90]": version(chore.Ours, "yellow", "days").Standing(decided(chore.Ours, manifests.Green)),
		"true red map[days:90]":    version(chore.Ours, "green", "days").Standing(decided(chore.Ours, manifests.Red)),
		"false green map[]":        version(chore.Ours, "green", "weeks").Standing(decided(chore.Ours, manifests.Green)),
		"false yellow map[]":       version(chore.Ours, "yellow", "days").Standing(decided(chore.Owners, manifests.Yellow)),
		"false red map[]":          version(chore.Strangers, "yellow", "days").Standing(decided(chore.Strangers, manifests.Yellow)),
	} {
		if got := fmt.Sprint(now.On, " ", now.Colour, " ", now.Values); got != want || now.Seen != "" || now.Lowered {
			t.Errorf("got %+v, want %s", now, want)
		}
	}
}
