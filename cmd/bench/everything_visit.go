package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"aromba/internal/testbed"
)

// A server is a booted root in which the owner has a shell open, and is logged in to the dashboard.
type server struct {
	*testbed.Booted
	t      testing.TB
	scale  int
	model  *testbed.Model
	get    func(path string) ([]byte, error)
	typed  io.Writer
	screen *bufio.Reader
}

// visit also starts what Aromba talks to, on the root's loopback: a model, a calendar, and a 204 for all else.
func visit(t testing.TB, root *testbed.Booted, scale int) *server {
	// The model calls the tool that the question names, and repeats its result.
	model := testbed.NewModel(func(request testbed.ModelRequest) map[string]any {
		role, content := request.Last()
		if tool, arguments, _ := strings.Cut(content, " "); role == "user" && strings.HasPrefix(arguments, "{") {
			return testbed.Calls(tool, arguments)
		}
		return testbed.Says("Heard: " + content[:min(len(content), 500)])
	})
	t.Cleanup(model.Close)
	calendar, others := busyCalendar(2000*scale)+"END:VCALENDAR\r\n", http.NewServeMux()
	others.Handle("/v1/", model.Config.Handler)
	others.HandleFunc("/work.ics", func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, calendar) })
	others.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	root.Serve(others)

	shell := root.Command("sh")
	typed, inputError := shell.StdinPipe()
	screen, outputError := shell.StdoutPipe()
	testbed.Must(t, inputError, outputError, shell.Start())
	t.Cleanup(func() {
		typed.Close()
		shell.Wait()
	})
	s := &server{root, t, scale, model, logIn(t, root), typed, bufio.NewReader(screen)}
	// Within the root's cgroup, the shell's commands count toward its processor time.
	_, err := s.shell(fmt.Sprintf(`echo $$ > /sys/fs/cgroup/init.scope/cgroup.procs; scale=%d served=%s pin=%s
set_model() { echo a-key-for-timing | aromba key --url $served/v1 --model small; }
set_model && echo $served/work.ics | aromba calendar add work && echo a-key-for-the-product | aromba intake add shop $served/aromba`, scale, testbed.ServedAt, testbed.PIN))
	testbed.Must(t, err)
	return s
}

// shell returns all that a script printed. No shell is started for it, so a command's time is its own.
func (s *server) shell(script string) (string, error) {
	if script == "" {
		return "", nil
	}
	fmt.Fprintf(s.typed, "{ %s\n} </dev/null 2>&1; printf '\\0%%s\\n' $?\n", script)
	printed, err := s.screen.ReadString(0)
	if status, _ := s.screen.ReadString('\n'); status != "0\n" {
		err = errors.Join(err, fmt.Errorf("%s ended with %s%.1000s", script, status, printed))
	}
	return strings.TrimSuffix(printed, "\x00"), err
}

// expect runs a command with some lines of input, and fails unless it prints the words.
func (s *server) expect(command, input, words string) error {
	if input != "" {
		command += " <<END\n" + input + "\nEND"
	}
	printed, err := s.shell(command)
	if err == nil && !strings.Contains(printed, words) {
		err = fmt.Errorf("%s did not say %q, but:\n%.1000s", command, words, printed)
	}
	return err
}

func (s *server) processorTime() time.Duration {
	var microseconds time.Duration
	content, err := os.ReadFile(s.Path("/sys/fs/cgroup/cpu.stat"))
	_, scanError := fmt.Sscanf(string(content), "usage_usec %d", &microseconds)
	testbed.Must(s.t, err, scanError)
	return microseconds * time.Microsecond
}
