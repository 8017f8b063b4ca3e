package watchdog

import (
	"net"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// heard returns all that systemd is told during some work.
func heard(t *testing.T, work func(t *testing.T)) (messages []string) {
	address := &net.UnixAddr{Net: "unixgram", Name: filepath.Join(t.TempDir(), "notify")}
	t.Setenv("NOTIFY_SOCKET", address.Name)
	t.Setenv("WATCHDOG_USEC", "90000000")
	t.Setenv("WATCHDOG_PID", "")
	systemd, err := net.ListenUnixgram("unixgram", address)
	if err != nil {
		t.Fatal(err)
	}
	defer systemd.Close()
	synctest.Test(t, work)
	systemd.WriteToUnix(nil, address)
	for message := make([]byte, 100); ; {
		length, _ := systemd.Read(message)
		if length == 0 {
			return messages
		}
		name, _, _ := strings.Cut(string(message[:length]), "=")
		messages = append(messages, name)
	}
}

func TestAHungProgramGivesNoSignOfLife(t *testing.T) {
	messages := heard(t, func(*testing.T) {
		probes := 0
		Ready(func() {
			if probes++; probes == 3 {
				time.Sleep(time.Hour)
				runtime.Goexit()
			}
		})
		time.Sleep(2 * time.Hour)
	})
	if want := []string{"READY", "WATCHDOG", "WATCHDOG"}; !slices.Equal(messages, want) {
		t.Errorf("systemd heard %q, want %q", messages, want)
	}
}

func TestAStopIsPutOffOnlyWhileBusy(t *testing.T) {
	messages := heard(t, func(*testing.T) {
		began := time.Now()
		Linger(func() bool { return time.Since(began) < 2*time.Second })
	})
	if want := []string{"EXTEND_TIMEOUT_USEC", "EXTEND_TIMEOUT_USEC"}; !slices.Equal(messages, want) {
		t.Errorf("systemd heard %q, want %q", messages, want)
	}
}
