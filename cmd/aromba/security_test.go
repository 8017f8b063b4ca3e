package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"aromba/internal/testbed"
)

func codeAt(t *testing.T, key string, at time.Time) string {
	t.Helper()
	code, err := exec.Command("oathtool", "--totp", "--base32", "--now", fmt.Sprint("@", at.Unix()), key).Output()
	testbed.Must(t, err)
	return string(code)
}

// setUpCode says first, waits for the key, and gives what answer makes of it.
func setUpCode(t *testing.T, bed *testbed.Bed, first string, answer func(key string) string, arguments ...string) (key, output string) {
	t.Helper()
	command := bed.Command(arguments...)
	input, inError := command.StdinPipe()
	printed, outError := command.StdoutPipe()
	command.Stderr = command.Stdout
	testbed.Must(t, inError, outError, command.Start())
	defer time.AfterFunc(2*time.Minute, func() { input.Close() }).Stop() // if no key comes
	io.WriteString(input, first)
	for lines := bufio.NewScanner(printed); lines.Scan(); output += lines.Text() + "\n" {
		if found, ok := strings.CutPrefix(lines.Text(), "Key: "); ok {
			key = found
			io.WriteString(input, answer(key))
			input.Close()
		}
	}
	command.Wait()
	return key, output
}

func TestAuthenticatorCode(t *testing.T) {
	bed := testbed.New(t).Start()
	state := func() string {
		saved, _ := os.ReadFile(bed.Home.WardenState())
		return string(saved)
	}
	key, output := setUpCode(t, bed, "", func(key string) string { return codeAt(t, key, time.Now().Add(time.Hour)) }, "totp", "--new")
	testbed.Has(t, output, "█", "otpauth://totp/Aromba:", "secret="+key, "the only guard", "no second factor", "not the app's code")
	testbed.HasNot(t, state(), key)

	// A PIN that is set meanwhile has not been asked for.
	other := testbed.New(t).Start()
	_, output = setUpCode(t, other, "", func(key string) string {
		other.Run("1234\n", "pin")
		return codeAt(t, key, time.Now())
	}, "totp", "--new")
	testbed.Has(t, output+other.Run("", "totp"), "ask again", "No authenticator code is set")

	var used time.Time
	now := func(key string) string {
		used = time.Now()
		return codeAt(t, key, used)
	}
	key, output = setUpCode(t, bed, "/security\n1\n", now, "chat")
	testbed.Has(t, output, "An authenticator code is not set", "The authenticator code is set")
	testbed.HasNot(t, bed.Run("", "log"), key)

	// It stands where the PIN does, once.
	lower := func(colour, digits string) string {
		output, _ := bed.Try(digits, "chore", "on", "rotated-logs", "--colour", colour, "--yes")
		return output
	}
	next := codeAt(t, key, used.Add(30*time.Second))
	testbed.Has(t, lower("green", codeAt(t, key, used)), "not the code")
	testbed.Has(t, lower("green", next), "(green, on)")
	testbed.Has(t, lower("red", "")+lower("green", next), "(red, on)", "not the code")

	// Replacing it, or turning it off from the chat, asks first. The terminal may turn it off.
	output, _ = bed.Try("", "totp", "--new")
	testbed.HasNot(t, output, "otpauth")
	testbed.Has(t, bed.Chat("/security", "turn the code off", "0000")+bed.Run("", "totp"), "not the code", "An authenticator code is set")
	bed.Run("", "totp", "--off")
	testbed.HasNot(t, state(), key)
}

func TestLongRunShowsProgress(t *testing.T) {
	bed := testbed.New(t).Start()
	// It waits until the test has seen its progress.
	signals := bed.Folder + "/signals"
	testbed.Write(t, signals, "wait", "")
	command := bed.Command("run", "--dry-run", "--touches", bed.Folder+"/data", "--reads", signals,
		fmt.Sprintf("touch %s/data/new; echo halfway; while test -e %s/wait; do sleep 0.1; done", bed.Folder, signals))
	testbed.Write(t, bed.Folder, "data/old", "")
	progress, err := command.StderrPipe()
	testbed.Must(t, err, command.Start())
	line, _ := bufio.NewReader(progress).ReadString('\n')
	testbed.Has(t, line, "rehearsing: ", `1 file so far: "halfway"`)
	testbed.Must(t, os.Remove(signals+"/wait"), command.Wait())
}
