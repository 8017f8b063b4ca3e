package install

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"aromba/internal/redact"
	"aromba/warden/actions"
	"aromba/warden/policy"
)

// systemPath is where programs are looked for, whatever root's own PATH has. Only tests change it.
var systemPath = "/usr/sbin:/usr/bin:/sbin:/bin"

// run is for the installer alone, which the owner watches and can interrupt. The program gets the owner's
// environment, where apt may find its proxy, and what it printed is shown only if it fails.
func run(program string, arguments ...string) error {
	command := exec.Command("/usr/bin/env", append([]string{"PATH=" + systemPath, "DEBIAN_FRONTEND=noninteractive", program}, arguments...)...)
	command.Dir = "/"
	output, err := command.CombinedOutput()
	if err == nil {
		return nil
	}
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return fmt.Errorf("%s failed (%w): %s", program, err, strings.Join(lines[max(0, len(lines)-3):], " "))
}

// runAlone is for what a Warden also does by itself, as it starts or stops. The program runs as any of the
// Warden's does, with no environment and under caps.
func runAlone(program string, arguments ...string) (printed string, err error) {
	command := policy.Command{Name: program, Args: arguments}
	for _, folder := range filepath.SplitList(systemPath) {
		command.Programs = append(command.Programs, filepath.Join(folder, program))
	}
	return actions.Own(context.Background(), command, 2*time.Minute, 20, redact.New())
}
