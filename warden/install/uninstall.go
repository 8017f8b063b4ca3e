package install

import (
	"context"
	"errors"
	"fmt"
	"os"

	"aromba/internal/wire"
	"aromba/warden"
)

// Remove takes off the machine all that [Run] put there, and with purge Aromba's data too. It goes on
// past what fails, and leaves its own program for last, so that it can be run again.
func Remove(purge bool) error {
	unlock, err := begin()
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := stopWarden(); err != nil {
		return err
	}
	if exists(home.WardenData()) {
		// A journal that cannot be written must not keep Aromba on the machine.
		warden.AddRootsLine(context.Background(), home, wire.RootsLine{Action: "uninstall"})
	}
	// A site left without its port would lead to whichever program took that.
	if err := warden.CloseDashboard(home); err != nil {
		return fmt.Errorf("the dashboard cannot be turned off: %w; see to that, and run this again", err)
	}
	err = errors.Join(removeUnits(), removeProfile())
	if exists(home.WardenData()) {
		err = errors.Join(err, disownFolders(), warden.RemoveDecoys(home))
	}
	if purge && err == nil {
		err = inTurn(func() error { return warden.FreeRuns(home) },
			func() error { return errors.Join(os.RemoveAll(home.Config()), os.RemoveAll(home.Data())) })
	}
	if err = errors.Join(err, disownFolders(), removeUsers(), removeAppsGroup(), os.RemoveAll(home.Sockets())); err != nil {
		return fmt.Errorf("%w; see to that, and run this again", err)
	}
	if checkPrograms() != nil {
		return nil
	}
	return errors.Join(removeLinks(), os.RemoveAll(home.Programs()))
}
