// Package approval holds what stands between a proposal and its effect: the cards that the owner
// answers, and the PIN or authenticator code that the gravest answers need.
package approval

import (
	"crypto/subtle"
	"errors"
	"strings"
	"time"

	"aromba/internal/credential"
)

// A Guard is the PIN, the code and the lockout, as they are saved.
type Guard struct {
	Salt    []byte `json:"salt,omitempty"`
	PINHash []byte `json:"pin_hash,omitempty"`

	CodeKey string `json:"code_key,omitempty"`
	// SpentStep is the newest half minute whose code has been used. No older one counts either.
	SpentStep int64 `json:"spent_step,omitempty"`

	Misses int       `json:"misses,omitempty"`
	Missed time.Time `json:"missed,omitzero"`
}

const (
	freeMisses  = 3
	firstWait   = 30 * time.Second
	longestWait = time.Hour
)

func (g Guard) HasPIN() bool  { return g.PINHash != nil }
func (g Guard) HasCode() bool { return g.CodeKey != "" }

// Name is what the owner is asked for, or nothing if neither is set.
func (g Guard) Name() string {
	switch {
	case g.HasPIN() && g.HasCode():
		return "PIN or code"
	case g.HasPIN():
		return "PIN"
	case g.HasCode():
		return "code"
	}
	return ""
}

// CheckDigits refuses what can be neither a PIN nor a code.
func CheckDigits(digits string) error {
	if len(digits) < 4 || len(digits) > 6 || strings.Trim(digits, "0123456789") != "" {
		return errors.New("a PIN is 4 to 6 digits, and a code is 6")
	}
	return nil
}

// WithPIN returns the guard with a new PIN and no lockout.
func (g Guard) WithPIN(pin string) Guard {
	g.Salt = credential.Random(16)
	g.PINHash, g.Misses = g.hash(pin), 0
	return g
}

// A million PINs fall to any cost, so what protects them is the lockout, and that only root can read the hash.
func (g Guard) hash(pin string) []byte { return credential.Hash(pin, g.Salt) }

// Wait returns how long the next try must wait. A clock that was set back cannot make it longer.
func (g Guard) Wait(now time.Time) time.Duration {
	if g.Misses <= freeMisses {
		return 0
	}
	wait := min(firstWait<<min(g.Misses-freeMisses-1, 16), longestWait)
	if passed := now.Sub(g.Missed); passed >= 0 {
		return max(0, wait-passed)
	}
	return wait
}

// WithMiss returns the guard after a wrong try.
func (g Guard) WithMiss(now time.Time) Guard {
	g.Misses, g.Missed = g.Misses+1, now.Round(0)
	return g
}

// Try reports whether the digits are the PIN or else an unspent code, and if so returns the guard
// with that code spent and the misses forgotten.
func (g Guard) Try(digits string, now time.Time) (_ Guard, right bool) {
	if !g.HasPIN() || subtle.ConstantTimeCompare(g.hash(digits), g.PINHash) != 1 {
		step, ok := credential.CodeStep(g.CodeKey, digits, now)
		if !ok || step <= g.SpentStep {
			return g, false
		}
		g.SpentStep = step
	}
	g.Misses = 0
	return g, true
}
