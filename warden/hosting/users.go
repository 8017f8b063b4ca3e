package hosting

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/nginx"
)

// userComment tells an app's user from a person's account of the same name.
const userComment = "Aromba app"

type account struct {
	uid, gid int
	comment  string
}

func lookUp(name string) (account, error) {
	found, err := user.Lookup(name)
	if err != nil {
		return account{uid: -1}, wire.Errorf(wire.Missing, "there is no user %s on this machine", name)
	}
	uid, _ := strconv.Atoi(found.Uid)
	gid, _ := strconv.Atoi(found.Gid)
	return account{uid, gid, found.Name}, nil
}

// ensureUser makes an app's own user if it has none yet, and its home.
func (w *work) ensureUser(app manifests.App) (account, error) {
	home := w.home.AppHome(app.Name)
	owner, err := lookUp(app.User)
	if err != nil && app.HasOwnUser() {
		if _, err := execute(w, "useradd", "--system", "--user-group", "--no-create-home", "--no-log-init", "--home-dir="+home,
			"--shell=/usr/sbin/nologin", "--comment="+userComment, app.User); err != nil {
			return owner, err
		}
		owner, err = lookUp(app.User)
	}
	if err == nil && app.HasOwnUser() && (owner.comment != userComment || owner.uid == 0) {
		err = wire.Errorf(wire.Refused, "there is a user %s that Aromba did not make; give the app another name", app.User)
	}
	if err != nil || owner.uid == 0 {
		return owner, err
	}
	// An interpreter would run what it finds in its home with the new user's rights.
	var folder syscall.Stat_t
	if left, _ := os.ReadDir(home); len(left) > 0 && !app.HasOwnUser() && syscall.Stat(home, &folder) == nil && int(folder.Uid) != owner.uid {
		return owner, wire.Errorf(wire.Refused, "another user has left files in %s, which %s would trust; look through them, then move the folder away or give it to %[2]s", home, app.User)
	}
	return owner, errors.Join(makeFolder(filepath.Dir(home), 0o755), makeFolder(home, 0o700), os.Chown(home, owner.uid, owner.gid))
}

// nginxUser is whom nginx's workers run as. It is empty without nginx.
func nginxUser() string {
	statements, _ := nginx.Parse(contentOf("/etc/nginx/nginx.conf"))
	for _, statement := range statements {
		if statement.Name() == "user" && len(statement.Words) > 1 {
			return statement.Words[1]
		}
	}
	return ""
}
