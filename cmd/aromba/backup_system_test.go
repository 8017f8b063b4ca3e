//go:build system

package main

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/warden/state"
)

const passphrase = "correct horse battery\n"

// fails runs a command that must end with status 1, and say some words.
func fails(t *testing.T, bed *testbed.Bed, input string, arguments []string, words ...string) {
	t.Helper()
	output, status := bed.Try(input, arguments...)
	if testbed.Has(t, output, words...); status != 1 {
		t.Errorf("aromba %q ended with %d", arguments, status)
	}
}

// startUnscanned spares this machine the scan that follows a restore.
func startUnscanned(t *testing.T, bed *testbed.Bed) *testbed.Bed {
	t.Helper()
	saved, err := state.Load(bed.Home.WardenState())
	testbed.Must(t, err)
	_, err = saved.Edit(bed.Home.WardenState(), func(s *state.State) { s.Survey.At = time.Now() })
	testbed.Must(t, err)
	return bed.Start()
}

func TestSystemMovingToANewServer(t *testing.T) {
	old := newWorkshop(t)
	author := shop{old.Start(), t, newKey()}
	key, _ := setUpCode(t, old.Bed, "", func(key string) string { return codeAt(t, key, time.Now()) }, "totp", "--new")
	old.Run(pin, "pin")
	old.Run(pin, "skill", "install", "--yes", author.publish(author.skill("1.0.0",
		"settings.note.kind = 'text'\nsecrets.api = {host = 'api.example.com', header = 'X-Key'}\npermissions.hosts = ['api.example.com']\n")))
	old.Run("", "skill", "set", "sample", "note", "marmalade")
	old.Run("skills-own-secret\n", "skill", "secret", "sample", "api")
	old.add("touch made")
	old.Run(pin, "chore", "on", "work", "--colour", "yellow", "--yes")
	old.Run("", "chore", "run", "work", "--yes")
	old.Run("", "fence", old.Folder+"/precious")
	old.Run("", "timezone", "Asia/Tokyo")
	old.Run("", "receipt", "--at", "06:15")
	model := testbed.NewModel(func(testbed.ModelRequest) map[string]any { return testbed.Says("Noted.") })
	defer model.Close()
	old.Run("the-models-own-key\n", "key", "--url", model.URL)
	old.Chat("my cat is called Pilchard")
	_, err := wire.KeepNote.Send(t.Context(), wire.NewClient(old.Home.WorkerForRoot()), wire.Note{Text: "Backups run on Fridays"})
	testbed.Must(t, err)
	phone := testbed.NewPhone(t, "").Pair(old.Bed)

	file := old.Folder + "/aromba.age"
	fails(t, old.Bed, "short\n", []string{"backup", file}, "10 to 1024 characters")
	testbed.Has(t, old.Run(passphrase, "backup", file), "installed skills (sample)", "the Telegram pairing")
	fails(t, old.Bed, passphrase, []string{"backup", file}, "overwrites nothing")
	sealed, _ := os.ReadFile(file)
	if info, _ := os.Stat(file); info.Mode() != 0o600 || !strings.HasPrefix(string(sealed), "age-encryption.org/v1\n-> scrypt ") {
		t.Errorf("the backup has mode %v, or is not encrypted", info.Mode())
	}
	fails(t, old.Bed, passphrase, []string{"restore", file, "--yes"}, "is running", "stop it first")
	testbed.Must(t, old.Stop(syscall.SIGTERM), os.Remove(old.tree+"/made"))

	moved := testbed.New(t)
	moved.BrandNew = true
	testbed.Must(t, os.MkdirAll(moved.Home.WorkerData(), 0o755), os.Chown(moved.Home.WorkerData(), 65001, 65001))
	fails(t, moved, "", []string{"restore", file}, "is encrypted")
	fails(t, moved, "wrong horse\n", []string{"restore", file}, "does not open")
	fails(t, moved, passphrase, []string{"restore", testbed.Write(t, moved.Folder, "cut", string(sealed[:len(sealed)-9]))}, "cut off or changed")
	fails(t, moved, passphrase, []string{"restore", file}, "stop the old one first", "add --yes")
	testbed.Has(t, moved.Run(strings.Replace(passphrase, "\n", "\r\n", 1), "restore", file, "--yes"), "Restored.", "Probation begins again")

	startUnscanned(t, moved)
	testbed.Has(t, moved.Run("", "integrity"), "Nothing differs")
	testbed.Has(t, moved.Run("", "status"), "on probation", "authenticator code is set")
	shop{moved, t, author.key}.runs("1.0.0")
	shown := moved.Run("", "skill", "show", "sample")
	testbed.Has(t, shown, "marmalade", author.signer())
	testbed.HasNot(t, shown, "no value yet")
	testbed.Has(t, moved.Run("", "notes")+moved.Run("", "timezone")+moved.Run("", "log"), "Fridays", "Asia/Tokyo", "restore")
	testbed.Has(t, holders(moved, "06:15")+holders(moved, "the-models-own-key"), moved.Home.WardenState(), moved.Home.SecretsFile())
	phone.Ask("/fence", "precious")
	phone.Ask("what is my cat called?", "Noted.")
	testbed.Has(t, lastRequest(model), "Pilchard")
	testbed.Has(t, moved.Run(pin, "chore", "on", "rotated-logs", "--colour", "green", "--yes"), "green")
	testbed.Has(t, moved.Run(codeAt(t, key, time.Now().Add(30*time.Second))+"\n", "chore", "on", "work", "--colour", "green", "--yes"), "(green, on)")
	if testbed.Owner(t, moved.Home.WorkerDatabase()) != 65001 || strings.Contains(moved.Run("", "doctor"), "WRONG") {
		t.Error("the Worker's files have the old server's user")
	}
}

func TestSystemARestoreKeepsWhatItReplaces(t *testing.T) {
	t.Parallel()
	user := asOrdinaryUser(t).Start()
	user.Run("", "timezone", "Asia/Tokyo")
	testbed.Must(t, os.Chmod(user.Folder, 0o777))
	file := user.Folder + "/plain.tar.gz"
	testbed.Has(t, user.Run("", "backup", "--plain", file), "not encrypted")
	testbed.Has(t, user.Run("", "log"), "backup")

	// Root reads a user's home with that user's rights.
	used := testbed.New(t).Start()
	used.Run("", "backup", "--plain", user.Folder+"/by-root", "--home", string(user.Home))
	testbed.Must(t, user.Stop(syscall.SIGTERM), os.Remove(user.Home.NetworkFile()), os.Symlink(used.Home.NetworkFile(), user.Home.NetworkFile()))
	fails(t, used, "", []string{"backup", "--plain", user.Folder + "/linked", "--home", string(user.Home)}, "no backup was made", "permission denied")
	if _, err := os.Stat(user.Folder + "/linked"); err == nil {
		t.Error("half a backup was left")
	}

	used.Run("", "timezone", "Europe/Oslo")
	testbed.Must(t, used.Stop(syscall.SIGTERM))
	used.Run("", "backup", "--plain", user.Folder+"/while-stopped")
	fails(t, used, "", []string{"restore", file}, "has been used here", "add --yes")
	_, back, _ := strings.Cut(used.Run("", "restore", file, "--yes"), "To go back: aromba ")
	testbed.Has(t, startUnscanned(t, used).Run("", "timezone")+used.Run("", "log"), "Asia/Tokyo", "backup")
	testbed.Must(t, used.Stop(syscall.SIGTERM))
	used.Run("", append(strings.Fields(back), "--yes")...)

	// A start ends a restore that a crash has cut short before its last rename.
	work, worker := used.Home.WardenData()+"/restoring", testbed.Owner(t, used.Home.WorkerData())
	testbed.Write(t, work, "moving-in", "")
	testbed.Must(t, os.Mkdir(work+"/new", 0o700), os.Rename(used.Home.WorkerData(), work+"/new/worker"))
	testbed.Has(t, startUnscanned(t, used).Run("", "timezone")+used.Run("", "integrity")+used.Run("", "log", "verify"), "Europe/Oslo", "Nothing differs")
	if _, err := os.Stat(work); err == nil || testbed.Owner(t, used.Home.WorkerDatabase()) != worker {
		t.Error("the restore has not been ended")
	}

	key := testbed.Write(t, used.Home.WardenConfig(), "replaced-damaged/worker/secrets.toml", "sk-quince")
	used.Chat("/panic")
	testbed.Await(t, "a Cut has removed the key that a restore kept", func() bool {
		_, gone := os.Stat(key)
		return gone != nil
	})
}
