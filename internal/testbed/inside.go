package testbed

import (
	"strings"
	"testing"
)

// inside is how a test acts as root in a throwaway Debian.
type inside struct {
	t   testing.TB
	try func(input string, words []string) (string, int)
}

// Try runs a command inside, and returns all that it printed and its exit status.
func (i inside) Try(input string, words ...string) (string, int) { return i.try(input, words) }

// Run is Try for a command that must succeed.
func (i inside) Run(input string, words ...string) string {
	i.t.Helper()
	output, status := i.Try(input, words...)
	if status != 0 {
		i.t.Fatalf("%q ended with %d:\n%s", words, status, output)
	}
	return output
}

// Shell runs a script inside, and ends the test at the first of its commands to fail.
func (i inside) Shell(script string) string {
	i.t.Helper()
	return i.Run("", "sh", "-euc", script)
}

// Write makes a file inside, and its folders.
func (i inside) Write(path, content string) {
	i.t.Helper()
	i.Run(content, "install", "-D", "--mode=644", "/dev/stdin", path)
}

// Unit gives systemd a unit.
func (i inside) Unit(name, content string) {
	i.t.Helper()
	i.Write("/etc/systemd/system/"+name, content)
	i.Run("", "systemctl", "daemon-reload")
}

// Chat says each message in one chat, and returns all the answers.
func (i inside) Chat(messages ...string) string {
	i.t.Helper()
	return i.Run(strings.Join(messages, "\n")+"\n", "aromba", "chat")
}
