package door

import (
	"cmp"
	"fmt"
	"image/color"
	"net/http"
	"os"
	"strings"

	"github.com/boombuler/barcode/qr"

	"aromba/internal/credential"
	"aromba/internal/wire"
)

// changed has what the account's page says after each change.
var changed = map[string]string{
	"password": "Your password is changed, and your other sessions have ended.",
	"code":     "Logging in now takes a code too, and your other sessions have ended.",
	"no-code":  "Logging in no longer takes a code, and your other sessions have ended.",
}

func (d *Door) accountPage(w http.ResponseWriter, r *http.Request) {
	d.draw(w, r, http.StatusOK, accountForm, form{Done: changed[r.URL.Query().Get("done")]})
}

func (d *Door) codePage(w http.ResponseWriter, r *http.Request) {
	d.draw(w, r, http.StatusOK, codeForm, form{})
}

func (d *Door) setPassword(w http.ResponseWriter, r *http.Request) {
	d.changeLogin(w, r, accountForm, "password", func(change *wire.LoginChange) (err error) {
		typed := r.PostForm.Get("new")
		if typed != r.PostForm.Get("again") {
			return wire.Errorf(wire.Invalid, "the two new passwords differ")
		}
		var password credential.Password
		d.alone(func() { password, err = credential.NewPassword(typed) })
		if err != nil {
			return wire.Errorf(wire.Invalid, "%v", err)
		}
		change.Salt, change.Hash = password.Salt, password.Hash
		return nil
	})
}

func (d *Door) setCode(w http.ResponseWriter, r *http.Request) {
	d.changeLogin(w, r, codeForm, "code", func(change *wire.LoginChange) error {
		change.CodeKey, change.Code = visitOf(r).session.codeKey, Digits(r, "first")
		return nil
	})
}

func (d *Door) removeCode(w http.ResponseWriter, r *http.Request) {
	d.changeLogin(w, r, accountForm, "no-code", func(change *wire.LoginChange) error {
		change.CodeOff = true
		return nil
	})
}

// changeLogin has the Warden make a change, for which it takes the password and any code. All of the
// user's sessions then end, and this browser gets a new one.
func (d *Door) changeLogin(w http.ResponseWriter, r *http.Request, page page, done string, fill func(*wire.LoginChange) error) {
	user := visitOf(r).user
	var change wire.LoginChange
	err := d.try([]allowance{{perLoggedIn, user.Name}}, func() error {
		if err := fill(&change); err != nil {
			return err
		}
		change.Login = d.loginOf(r, user)
		_, err := wire.ChangeLogin.Send(r.Context(), d.Warden, change)
		return err
	})
	Report(r, "", err)
	if err != nil {
		status, fault := explain(w, err)
		d.draw(w, r, status, page, form{Fault: fault})
		return
	}
	d.sessions.end(func(each *session) bool { return each.name == user.Name })
	user.Salt = cmp.Or(change.Salt, user.Salt)
	d.welcome(w, user)
	http.Redirect(w, r, Account+"?done="+done, http.StatusSeeOther)
}

// An offer is a new code's key, as text and as a QR code.
type offer struct {
	Key string
	// Path is SVG's, in a square of Size.
	Path string
	Size int
}

func (d *Door) offerTo(visit *visit) offer {
	const margin = 4
	server, _ := os.Hostname()
	made := offer{Key: visit.session.codeKey}
	code, err := qr.Encode(credential.CodeAddress(made.Key, visit.Name+" at "+cmp.Or(d.Place.Domain, server)), qr.M, qr.Auto)
	if err != nil {
		return made
	}
	var path strings.Builder
	size := code.Bounds().Dx()
	for at := range size * size {
		if x, y := at%size, at/size; color.GrayModel.Convert(code.At(x, y)).(color.Gray).Y < 128 {
			fmt.Fprintf(&path, "M%d %dh1v1h-1z", x+margin, y+margin)
		}
	}
	made.Path, made.Size = path.String(), size+2*margin
	return made
}
