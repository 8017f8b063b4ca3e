package adoption

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"aromba/manifests"
)

// These are carried over as they are. None has root open a file or run a program, or names the unit.
const (
	ordering = `After Before Wants Requires Requisite BindsTo PartOf RequiresMountsFor OnFailure Documentation StartLimitInterval* StartLimitBurst Condition* Assert*`
	running  = `Restart* StartLimitInterval StartLimitBurst Timeout*Sec KillMode *KillSignal SendSIG* SuccessExitStatus WatchdogSec NotifyAccess RuntimeMaxSec IgnoreSIGPIPE
		Limit* Memory* CPU* IO* Tasks* OOM* Nice UMask Syslog* LogLevelMax LogRateLimit*
		NoNewPrivileges Protect* ProcSubset Private* Restrict* ReadWrite* ReadOnly* Inaccessible* CapabilityBoundingSet SystemCall* LockPersonality RemoveIPC IPAddress*`
	// identity is what only the original's user may have.
	identity = `Group SupplementaryGroups AmbientCapabilities RuntimeDirectory* StateDirectory* CacheDirectory* LogsDirectory* ConfigurationDirectory*`
	helpers  = `ExecStartPre ExecStartPost ExecReload ExecStop ExecStopPost`
)

func among(patterns, name string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

// A service is the settings of a unit that are not simply kept.
type service struct {
	last                        map[string]setting
	starts, variables, envFiles []setting
	helpers                     []setting
}

func (c *conversion) takeUnit() error {
	service := service{last: map[string]setting{}}
	for _, file := range c.UnitFiles {
		settings, err := settingsOf(file)
		if err != nil {
			return err
		}
		for _, setting := range settings {
			if err := c.sort(setting, &service); err != nil {
				return err
			}
		}
	}
	if len(service.starts) != 1 {
		return fmt.Errorf("%s has %d ExecStart lines, and a process has one; put them in a script", c.Unit, len(service.starts))
	}
	start := service.starts[0]
	c.places["command"] = start.place
	if err := c.takeUser(service.last["User"], start.place); err != nil {
		return err
	}
	if len(service.helpers) > 0 && c.app.User == "root" {
		return service.helpers[0].refuse("an app that runs as root has one program, which is checked; move this %s into that", service.helpers[0].Name)
	}
	if folder := service.last["WorkingDirectory"]; folder.Value != "" && folder.Value != "/" {
		c.app.Workdir, c.places["workdir"] = path.Clean(folder.Value), folder.place
	}
	words, err := commandOf(start)
	if err != nil {
		return err
	} else if strings.ContainsAny(words[0][:1], "-@:") {
		return start.refuse("no manifest's command has the prefix %s; take it off", words[0][:1])
	}
	c.kept.Command, c.kept.Start = shellLine(words), append(c.kept.Start, start.Setting)
	if err := c.takeVariables(service.variables, service.envFiles); err != nil {
		return err
	}
	// One named web would be given a port, and be waited for there.
	c.kept.Process = manifests.Web
	if c.kept.Port == 0 {
		c.kept.Process = "main"
	}
	return nil
}

// sort keeps a setting, sets it aside for the manifest, or refuses it.
func (c *conversion) sort(s setting, service *service) error {
	// An empty value undoes the earlier ones of a list.
	add := func(list *[]setting) {
		*list = append(*list, s)
		if s.Value == "" {
			*list = nil
		}
	}
	switch key := s.Section + "." + s.Name; {
	case key == "Unit.Description", strings.HasPrefix(s.Section, "X-"), strings.HasPrefix(s.Name, "X-"):
	case strings.Contains(strings.ReplaceAll(s.Value, "%%", ""), "%") && !among("Memory* CPUQuota TasksMax", s.Name):
		return s.refuse("%s has a %% specifier, which may mean something else in another unit; write out what it stands for", s.Name)
	case key == "Install.WantedBy":
		if !among("multi-user.target default.target graphical.target", s.Value) {
			return s.refuse("an app starts at boot, and not with %s; use multi-user.target", s.Value)
		}
	case key == "Service.User", key == "Service.WorkingDirectory":
		service.last[s.Name] = s
	case key == "Service.ExecStart":
		add(&service.starts)
	case key == "Service.Environment":
		add(&service.variables)
	case key == "Service.EnvironmentFile":
		add(&service.envFiles)
	case s.Section == "Service" && among(identity, s.Name):
		c.kept.Identity = append(c.kept.Identity, s.Setting)
	case s.Section == "Service" && among(helpers, s.Name):
		if _, err := commandOf(s); s.Value != "" && err != nil {
			return err
		}
		service.helpers, c.kept.Settings = append(service.helpers, s), append(c.kept.Settings, s.Setting)
	case key == "Service.Type" && !among("simple exec notify idle", s.Value):
		return s.refuse("an app's process stays in the foreground, which one of Type=%s does not; make it Type=simple", s.Value)
	case among("Service.StandardOutput Service.StandardError", key) && !among("journal* syslog* inherit null", s.Value):
		return s.refuse("systemd would open that as root, which it does for no app; take this out, and read the output with \"aromba app logs\"")
	case among("Service.Type Service.StandardOutput Service.StandardError", key),
		s.Section == "Unit" && among(ordering, s.Name), s.Section == "Service" && among(running, s.Name):
		c.kept.Settings = append(c.kept.Settings, s.Setting)
	default:
		return s.refuse("%s in [%s] cannot be carried over; take it out if the app can do without", s.Name, s.Section)
	}
	return nil
}

func (c *conversion) takeUser(user setting, otherwise place) error {
	if user.Value != "" {
		c.kept.Identity = slices.Insert(c.kept.Identity, 0, user.Setting)
	}
	c.app.User, c.places["user"] = cmp.Or(user.Value, "root"), cmp.Or(user.place, otherwise)
	c.kept.User = c.app.User
	if c.app.HasOwnUser() {
		// The dashboard may change an app that has its own user, and would gain this one's groups.
		return user.refuse("%s is the name that a new app's user would get; adopt it under another name", user.Value)
	}
	return nil
}

// commandOf returns the words of an Exec line, of which there is at least one.
func commandOf(s setting) ([]string, error) {
	words, err := wordsOf(s.Value)
	switch {
	case err != nil:
		return nil, s.refuse("%v", err)
	case len(words) == 0 || words[0] == "":
		return nil, s.refuse("%s names no program; take it out", s.Name)
	case strings.IndexAny(strings.TrimLeft(words[0], "-@:"), "+!|") == 0:
		return nil, s.refuse("its prefix keeps root's rights, which no app's unit does; take the prefix off")
	case slices.Contains(words, ";"):
		return nil, s.refuse("it has several commands; give each a line, or put them in a script")
	case HasSecret(s.Value):
		return nil, s.refuse("the command seems to hold a secret, which would show in the manifest; move that to an Environment line")
	}
	return words, nil
}
