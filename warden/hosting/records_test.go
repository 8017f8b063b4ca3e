package hosting

import (
	"testing"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/apps"
)

func TestOnlyARollbackThatWouldBeMadeIsOffered(t *testing.T) {
	version := func(name string, number int, adoptedUnit string) apps.Version {
		return apps.Version{Number: number, App: manifests.App{Name: name}, Kept: apps.Kept{Originals: apps.Originals{Unit: adoptedUnit}}}
	}
	for _, c := range []struct {
		what             string
		earlier, current apps.Version
		want             int
	}{
		{"a second version", version("shop", 1, ""), version("shop", 2, ""), 1},
		{"a removed app", version("shop", 1, ""), apps.Version{}, 0},
		{"an app adopted under a removed one's name", version("shop", 1, ""), version("shop", 2, "shop.service"), 0},
		{"the dashboard", version(manifests.Dashboard, 1, ""), version(manifests.Dashboard, 2, ""), 0},
	} {
		host, err := Open("/nowhere")
		if err != nil {
			t.Fatal(err)
		}
		name := c.earlier.App.Name
		host.records[name] = record{Current: c.current, Earlier: []apps.Version{c.earlier}, History: []wire.AppEvent{{}}}
		if shown, err := host.Show(t.Context(), name); err != nil || shown.Back != c.want {
			t.Errorf("%s: a rollback is said to lead to version %d (%v), want %d", c.what, shown.Back, err, c.want)
		}
	}
}
