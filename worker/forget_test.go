package worker

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
	"aromba/worker/store"
)

func emptyHome(t *testing.T) layout.Home {
	home := layout.Home(t.TempDir())
	testbed.Must(t, os.MkdirAll(home.WorkerConfig(), 0o700), os.MkdirAll(home.WorkerData(), 0o700))
	return home
}

func TestForgottenKeysAreInNoFile(t *testing.T) {
	home := emptyHome(t)
	// The first model is as it was saved before there was a second.
	saved := "[model]\nprovider = 'openai'\nurl = 'https://a.example/v1'\nname = 'a'\nkey = 'sesame-one'\n" +
		"[second]\nprovider = 'groq'\nurl = 'https://b.example/v1'\nname = 'b'\nkey = 'sesame-two'\nwindow = 9000\n"
	for _, name := range []string{"secrets.toml", "secrets.toml.new", "copy", "old/copy"} {
		testbed.Write(t, home.WorkerConfig(), name, saved)
	}
	testbed.Write(t, home.WorkerConfig(), "relay.toml", "token = 'the-chat'")
	history, err := store.Open(home.WorkerDatabase())
	testbed.Must(t, err)
	history.AddTurn([]byte(`["is sesame-two a key?"]`))
	testbed.Must(t, history.Close(), ForgetKeys(home), ForgetKeys(home))

	if holders, _ := exec.Command("grep", "-rl", "sesame", string(home)).Output(); len(holders) > 0 {
		t.Errorf("a key is in %s", holders)
	}
	secrets, err := loadSecrets(home)
	testbed.Must(t, err)
	want := [2]wire.Model{{Provider: "openai", URL: "https://a.example/v1", Name: "a", KeyGone: true}, {Provider: "groq", URL: "https://b.example/v1", Name: "b", Window: 9000, KeyGone: true}}
	if secrets.asSet() != want || secrets.relay().Token != "the-chat" {
		t.Errorf("what is left is %+v and %+v", secrets.asSet(), secrets.relay())
	}
}

func TestKeysAreForgottenWhateverTheirFileHasBecome(t *testing.T) {
	for _, spoil := range []func(path string) error{
		func(path string) error { return os.WriteFile(path, []byte("[model]\nkey = 'sesame"), 0o600) },
		func(path string) error { return syscall.Mkfifo(path, 0o600) },
	} {
		home := emptyHome(t)
		testbed.Must(t, spoil(home.SecretsFile()), ForgetKeys(home))
		if left, _ := os.ReadDir(home.WorkerConfig()); len(left) > 0 {
			t.Errorf("%v is left", left)
		}
	}
}
