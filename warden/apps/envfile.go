package apps

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/manifests"
	"aromba/warden/disk"
)

// ReadEnvFile returns the variables of an app's env_file, if it has one. No error holds any of the file's text.
func ReadEnvFile(app manifests.App, around Surroundings) (map[string]string, error) {
	if app.EnvFile == "" {
		return nil, nil
	}
	content, err := envFileContent(app, around)
	if err != nil {
		return nil, app.FaultAt(err, "env_file")
	}
	variables, err := parseEnv(content, app.User == "root")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", app.EnvFile, err)
	}
	return variables, nil
}

// envFileContent reads as root in a folder that the app can write to, so it judges the handle that it reads.
func envFileContent(app manifests.App, around Surroundings) ([]byte, error) {
	name, reader := app.EnvFile, accountOf(app.User)
	isGiven := around.AtTerminal || around.Applied[app.Name].App.EnvFile == name
	errClosed := errForTerminal("the app's user may not read %s", name)
	if !isGiven && reader.closedOver(name) != "" {
		return nil, errClosed
	}
	fd, err := disk.OpenPlain(unix.AT_FDCWD, name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY)
	if errors.Is(err, unix.ELOOP) {
		return nil, fmt.Errorf("%s leads through a link, which could lead to anything; put the file itself there", name)
	} else if errors.Is(err, unix.EACCES) {
		return nil, fmt.Errorf("your user cannot read %s; run this with sudo", name)
	} else if errors.Is(err, unix.ENOENT) && around.Absent != nil {
		around.Absent(name)
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s cannot be opened (%w); make it, or take env_file out", name, err)
	}
	file := os.NewFile(uintptr(fd), name)
	defer file.Close()
	var stat unix.Stat_t
	switch err := unix.Fstat(fd, &stat); {
	case err != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Nlink != 1:
		return nil, fmt.Errorf("%s is a hard link, or no plain file; put a copy there", name)
	case !isGiven && !reader.may(unix.S_IROTH, &stat, name):
		return nil, errClosed
	case isDenied(name):
		return nil, errDenied(name)
	case app.User == "root":
		if err := checkRootsAlone(name); err != nil {
			return nil, err
		}
	}
	return io.ReadAll(io.LimitReader(file, manifests.MaxSize+1))
}

// parseEnv reads what shells, systemd and the dotenv libraries agree on. It expands nothing.
func parseEnv(content []byte, forRoot bool) (map[string]string, error) {
	text, err := manifests.Text(content)
	if err != nil {
		return nil, err
	}
	// An entry is blank, a comment, or a name and a value: in double quotes, in single quotes, or bare.
	entry := compiled(`^[ \t]*(?:[#;].*|(?:export[ \t]+)?([^\s=]+)[ \t]*=` +
		`(?:[ \t]*"((?s:[^"\\]|\\.)*)"|[ \t]*'([^']*)'|([ \t]*[^\s"'].*?)??)(?:[ \t]+#.*)?)?[ \t]*(?:\n|$)`)
	unescape := strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\"`, `"`, `\\`, `\`, `\$`, "$", "\\`", "`", "\\\n", "")
	// Files that were joined have a byte order mark within.
	rest := strings.ReplaceAll(text, "\ufeff", "")
	variables := map[string]string{}
	for line := 1; rest != ""; {
		parts := entry.FindStringSubmatch(rest)
		if parts == nil {
			return nil, fmt.Errorf(`line %d: write it like NAME=value or NAME="value", and close each quote`, line)
		} else if strings.IndexAny(strings.TrimSpace(parts[4]), manifests.CurlyQuotes) == 0 {
			return nil, fmt.Errorf(`line %d: its curly quotes would be part of the value; use straight ones, like NAME="value"`, line)
		}
		name, value := parts[1], unescape.Replace(parts[2])+parts[3]+strings.TrimSpace(parts[4])
		// A file made for development usually has a PORT.
		if name != "" && name != "PORT" {
			if err := manifests.CheckVariable(name, forRoot); err != nil {
				return nil, fmt.Errorf("line %d: %w", line, err)
			} else if variables[name] = value; len(variables) > manifests.MaxVariables || len(value) > manifests.MaxValue {
				return nil, fmt.Errorf("line %d: there are up to %d values of %d KiB each; keep fewer", line, manifests.MaxVariables, manifests.MaxValue>>10)
			}
		}
		line, rest = line+strings.Count(parts[0], "\n"), rest[len(parts[0]):]
	}
	return variables, nil
}
