package hosting

import (
	"context"
	"fmt"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/testbed/edge"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/apps"
)

func TestEdges(t *testing.T) {
	folder := t.TempDir()
	edge.Try(t, maxOriginal, "256 KiB", func(size int) error {
		return edge.Of(readOriginals(testbed.Write(t, folder, "site", edge.Letters(size))))
	})
	edge.Try(t, maxOriginals, "100 files", func(size int) error {
		for i := range size {
			testbed.Write(t, folder, fmt.Sprint(i, ".conf"), "")
		}
		return edge.Of(readOriginals(folder + "/*.conf"))
	})
	secrets := func(count, length, last int) error {
		all := map[string]secret{"last": {Value: edge.Letters(last)}}
		for i := range count - 1 {
			all[fmt.Sprint(i)] = secret{Value: edge.Letters(length)}
		}
		return checkRoom(all)
	}
	edge.Try(t, maxSecrets, "200 secrets", func(size int) error { return secrets(size, 1, 1) })
	edge.Try(t, maxSecret, "32 KiB each", func(size int) error { return secrets(1, 0, size) })
	edge.Try(t, maxSecretBytes, "256 KiB in all", func(size int) error { return secrets(11, 25_000, size-250_000) })
	host := &Host{home: layout.Installed, records: map[string]record{}, doing: map[string]string{}}
	for i := range wire.MaxApps - 1 {
		host.records[fmt.Sprint("old", i)] = record{}
	}
	edge.Try(t, wire.MaxApps, "400 apps", func(size int) error { return edge.Of(host.begin(Job{}, fmt.Sprint("a", size))) })
	host.records["shop"] = record{Count: 1}
	ended, end := context.WithCancel(t.Context())
	end() // so that the machine's journal is not read
	edge.Try(t, maxLines, "up to 2000 lines", func(size int) error {
		return edge.Says(fmt.Sprint(edge.Of(host.Logs(ended, wire.AppLogWish{Name: "shop", Lines: size}))), "ask for up to")
	})
}

func TestEdgesOfWaitingForHealth(t *testing.T) {
	defer func(real []string) { systemFolders = real }(systemFolders)
	systemFolders = []string{t.TempDir()}
	testbed.Must(t, os.Chmod(testbed.Write(t, systemFolders[0], "systemctl", "#!/bin/sh\necho SubState=running; echo NRestarts=0\n"), 0o700))
	app, err := manifests.ParseApp([]byte("name = 'shop'\ncommand = 'a'"))
	testbed.Must(t, err)
	synctest.Test(t, func(t *testing.T) {
		w, began := &work{Host: &Host{doing: map[string]string{}}, Job: Job{Context: t.Context(), Progress: func(string) {}}}, time.Now()
		// It has port 0, where nothing listens.
		err := w.awaitHealth(apps.Version{App: app}, apps.Unit{Name: "shop", Process: "web"}, began)
		if testbed.Has(t, fmt.Sprint(err), "still does not answer", "after a minute"); time.Since(began).Truncate(time.Second) != healthLimit {
			t.Errorf("it was given %s", time.Since(began))
		}
	})
}
