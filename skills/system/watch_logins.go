package main

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"time"

	"aromba/sdk"
	"aromba/skills/internal/when"
)

const loginsWatcher = "logins"

func init() {
	sdk.Watcher(loginsWatcher, "Tells of an SSH login from a new address", 2*time.Minute, watchLogins)
}

const (
	mostAddresses = 500
	// loginHistory is how far back the first run looks for the usual addresses.
	loginHistory = 30 * day

	// Anyone can have sshd log a user name of their choice, but never at the start of a message.
	sshd     = `sshd(?:-session)?`
	accepted = `Accepted (\S+) for (\S+) from (\S+) port \d+`

	noLoginLog unavailable = "There is no log of logins here that this user may read."
)

var (
	loginInJournal = journalPattern(sshd, accepted)
	loginInFile    = regexp.MustCompile(`^(\w{3} [ \d]\d \S+|\d\S+) \S+ ` + sshd + `\[\d+\]: ` + accepted)

	newLogins = crowd{subject: "many", text: "There were SSH logins from %d new addresses: %s. If you do not know them, someone else has got in."}
)

type loginsState struct {
	Looked time.Time `json:"looked,omitzero"`
	// Networks have logged in, the latest last.
	Networks []string `json:"networks,omitempty"`
}

func watchLogins(server *sdk.Server, state loginsState) (loginsState, error) {
	now, learning := server.Now(), state.Looked.IsZero()
	// A line may reach the log late. Seeing one twice does no harm.
	times := sinceLast(state.Looked.Add(-time.Minute), now)
	if learning {
		times.Since = now.Add(-loginHistory)
	}
	found, err := logins(server, times)
	if err != nil {
		return state, unlessAbsent(err)
	} else if found.more && !learning && len(found.all) == 0 {
		return state, errors.New("the log of logins could not be read in time; see whether journalctl hangs when run over SSH")
	}
	var troubles []trouble
	for _, login := range found.all {
		how, user, address := login.groups[1], login.groups[2], login.groups[3]
		network := networkOf(address)
		if at := slices.Index(state.Networks, network); at >= 0 {
			state.Networks = slices.Delete(state.Networks, at, at+1)
		} else if !learning {
			troubles = append(troubles, trouble{address, sdk.Alert{Subject: "login " + network, Once: true,
				Text: fmt.Sprintf("Someone logged in over SSH as %q from a new address, %s, with %s on %s. If that was nobody you know, someone else has got in.",
					shortName(user), shortName(address), credential(how), login.time.In(now.Location()).Format(dayAndTime))}})
		}
		state.Networks = append(state.Networks, network)
	}
	newLogins.raise(server, troubles)
	return loginsState{now, state.Networks[max(len(state.Networks)-mostAddresses, 0):]}, nil
}

// logins have the method, the user and the address as their groups.
func logins(server *sdk.Server, times when.Range) (entries, error) {
	// Any user can sign a line as sshd, but the journal knows who sent it.
	found, err := journalEntries(server, times, loginInJournal, "SYSLOG_IDENTIFIER=sshd", "SYSLOG_IDENTIFIER=sshd-session", "_UID=0")
	if err == nil || unlessAbsent(err) != nil {
		return found, err
	}
	if found, err = fileEntries(server, times, loginInFile, "/var/log/auth.log"); closedToUser(err) {
		err = noLoginLog
	}
	return found, err
}

// networkOf widens an IPv6 address, since a laptop takes a new one in its network every day.
func networkOf(text string) string {
	address, err := netip.ParseAddr(text)
	address = address.Unmap()
	if err != nil {
		return shortName(text)
	} else if address.Is4() {
		return address.String()
	}
	return netip.PrefixFrom(address, 64).Masked().String()
}

func credential(method string) string {
	if method == "publickey" {
		return "a key"
	}
	return "a password or code"
}
