package install

import (
	"fmt"
	"testing"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

// The system tests show what these lines do. This one notices at once when one is lost.
func TestTheUnitsHaveTheirGuards(t *testing.T) {
	child := []string{"RootDirectory=" + home.UnitRoot(layout.WorkerUnit), "CapabilityBoundingSet=", "NoNewPrivileges=yes", "ProtectSystem=strict"}
	offline := []string{"PrivateNetwork=yes", "RestrictAddressFamilies=AF_UNIX", "IPAddressDeny=any"}
	units := Units()
	for name, lines := range map[string][]string{
		layout.WorkerUnit:      append(append(child, offline...), "User=aromba"),
		layout.RelayUnit:       {"User=aromba-relay"},
		layout.DashboardUnit:   append(offline, "User=aromba-dashboard"),
		layout.DashboardSocket: {"ListenStream=127.0.0.1:9740", "IPAddressDeny=any", "IPAddressAllow=localhost", "FlushPending=yes", "TriggerLimitIntervalSec=0"},
		layout.WardenUnit:      {"ExecStopPost=-+/opt/aromba/previous/aromba-warden / stopped", fmt.Sprint("RestartPreventExitStatus=", wire.Disarmed)},
	} {
		for _, line := range lines {
			testbed.Has(t, string(units[name]), "\n"+line+"\n")
		}
	}
	// The bot's token is the relay's alone.
	testbed.HasNot(t, string(units[layout.WorkerUnit])+string(units[layout.DashboardUnit]), home.RelayConfig(), home.RelayData(), home.WardenData())
}
