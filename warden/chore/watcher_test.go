package chore

import (
	"testing"

	"aromba/manifests"
)

// A watcher runs unasked in prod mode too.
func TestAWatcherIsGreenAndTouchesNothing(t *testing.T) {
	for i, header := range []manifests.Chore{
		{Safety: manifests.Green, Verb: "watch"},
		{Safety: manifests.Green, Verb: "watch", Touches: []string{"/srv/shop"}},
		{Safety: manifests.Yellow, Verb: "watch"},
		{Safety: manifests.Green, Verb: "clean"},
	} {
		if is := (&Chore{Chore: &header, Origin: Ours}).IsWatcher(); is != (i == 0) {
			t.Errorf("%+v is a watcher: %t", header, is)
		}
	}
}
