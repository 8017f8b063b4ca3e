package warden

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"aromba/internal/credential"
	"aromba/internal/wire"
	"aromba/warden/state"
)

// The Warden keeps the dashboard's logins, so that a dashboard that is taken over can add none, and
// is told no hash and no code's key. A password is hashed where it is typed.

const mostUsers = 50

// A lockout bounds the guesses at one user's login. The dashboard's own limits end if it is taken over.
type lockout struct {
	misses *rate.Limiter
	told   rate.Sometimes
}

func (c *call) listUsers(wire.None) ([]wire.User, error) {
	users := []wire.User{}
	for _, name := range slices.Sorted(maps.Keys(c.state.Dashboard.Users)) {
		saved := c.state.Dashboard.Users[name]
		user := wire.User{Name: name, HasCode: saved.CodeKey != "", Added: saved.Added, Seen: saved.Seen}
		if c.from == dashboard {
			user.Salt = saved.Salt
		}
		users = append(users, user)
	}
	return users, nil
}

func (c *call) addUser(ask wire.UserWish) (none wire.None, err error) {
	switch _, absent := c.user(ask.Name); {
	case !wire.IsUserName(ask.Name):
		return none, wire.Errorf(wire.Invalid, wire.UserNames)
	case absent == nil:
		return none, wire.Errorf(wire.Invalid, "there is a user %s already; \"aromba user passwd %[1]s\" sets a new password", ask.Name)
	case len(c.state.Dashboard.Users) >= mostUsers:
		return none, wire.Errorf(wire.Limit, "there are %d users already; remove one first", mostUsers)
	}
	return none, c.saveWithPassword(ask.Name, state.User{Added: time.Now()}, ask.Salt, ask.Hash)
}

func (c *call) setPassword(ask wire.UserWish) (none wire.None, err error) {
	user, err := c.user(ask.Name)
	if err != nil {
		return none, err
	} else if ask.CodeOff {
		user.CodeKey, c.line.Subject = "", ask.Name+", code off"
	}
	return none, c.saveWithPassword(ask.Name, user, ask.Salt, ask.Hash)
}

func (c *call) removeUser(ask wire.UserWish) (none wire.None, err error) {
	_, err = c.user(ask.Name)
	c.edit(func(s *state.State) { delete(s.Dashboard.Users, ask.Name) })
	return none, err
}

func (c *call) logIn(ask wire.Login) (none wire.None, err error) {
	user, err := c.proven(ask)
	user.Seen = time.Now()
	c.edit(func(s *state.State) { s.SetUser(ask.Name, user) })
	return none, err
}

func (c *call) changeLogin(ask wire.LoginChange) (none wire.None, err error) {
	name := ask.Login.Name
	user, err := c.proven(ask.Login)
	switch {
	case err != nil:
		return none, err
	case ask.CodeOff:
		user.CodeKey, c.line.Subject = "", name+", code off"
	case ask.CodeKey != "":
		step, right := credential.CodeStep(ask.CodeKey, ask.Code, time.Now())
		if !right || len(ask.CodeKey) != len(credential.NewCodeKey()) {
			return none, wire.Errorf(wire.Invalid, "that is not the new authenticator's code; check that its clock is right, and try its next one")
		}
		user.CodeKey, user.SpentStep, c.line.Subject = ask.CodeKey, step, name+", new code"
	default:
		c.line.Subject = name + ", new password"
		return none, c.saveWithPassword(name, user, ask.Salt, ask.Hash)
	}
	c.edit(func(s *state.State) { s.SetUser(name, user) })
	return none, nil
}

// user also makes the name the subject of the journal's line.
func (c *call) user(name string) (state.User, error) {
	user, found := c.state.Dashboard.Users[name]
	if wire.IsUserName(name) {
		c.line.Subject = name
	}
	if !found {
		return user, wire.Errorf(wire.Missing, "there is no user %.40q; \"aromba user list\" shows who there is", name)
	}
	return user, nil
}

// proven returns the user of a right login, with its code spent. It does not say which part was wrong.
func (c *call) proven(login wire.Login) (state.User, error) {
	errWrong := wire.Errorf(wire.Refused, "the password or the code is wrong, or that code has been used")
	user, absent := c.user(login.Name)
	if absent != nil {
		return user, errWrong
	}
	lock := c.lockoutOf(login.Name)
	if lock.misses.Tokens() < 1 {
		lock.told.Do(func() {
			c.tell("The dashboard has sent more wrong logins for %s than it ever should, so they now have to wait. It may have been taken over: "+
				`"aromba dashboard off" stops it, and "aromba user passwd %[1]s" sets a new password.`, login.Name)
		})
		return user, wire.Errorf(wire.Limit, "there were too many wrong tries; try again in %s", wire.MissEvery)
	}
	digest := sha256.Sum256(login.Hash)
	step, isCode := credential.CodeStep(user.CodeKey, login.Code, time.Now())
	if subtle.ConstantTimeCompare(digest[:], user.Digest) != 1 || user.CodeKey != "" && !(isCode && step > user.SpentStep) {
		lock.misses.Allow()
		return user, errWrong
	}
	user.SpentStep = max(step, user.SpentStep)
	return user, nil
}

func (c *call) lockoutOf(name string) *lockout {
	if c.lockouts[name] == nil {
		c.lockouts[name] = &lockout{rate.NewLimiter(rate.Every(wire.MissEvery), wire.MissesAtOnce), rate.Sometimes{Interval: time.Hour}}
	}
	return c.lockouts[name]
}

func (c *call) saveWithPassword(name string, user state.User, salt string, hash []byte) error {
	if decoded, err := hex.DecodeString(salt); err != nil || len(decoded) != 16 || salt == user.Salt || len(hash) != 32 {
		return wire.Errorf(wire.Invalid, "a password comes as a new salt of 16 bytes in hex, and a hash of 32")
	}
	digest := sha256.Sum256(hash)
	user.Salt, user.Digest = salt, digest[:]
	delete(c.lockouts, name)
	c.edit(func(s *state.State) { s.SetUser(name, user) })
	return nil
}
