package testbed

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

// Profile is as long as a server's gets.
var Profile = ("Debian 13, with nginx. Sites: " + strings.Repeat("shop.example.com, ", 30))[:400]

// SettleWithProfile is Settle for an instance whose scan has left the [Profile].
func (i *Instance) SettleWithProfile() error {
	state := fmt.Appendf(nil, `{"format": 1, "survey": {"at": %q, "profile": %q}}`, time.Now().Format(time.RFC3339), Profile)
	return errors.Join(i.Settle(), os.WriteFile(i.Home.WardenState(), state, 0o600))
}
