package survey

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/chore"
)

// maxProfile is in bytes. The assistant is sent the profile with every question.
const maxProfile = 400

var (
	systemName = manifests.LazyPattern(`(?m)^PRETTY_NAME="?([\w ./()-]{1,60})"?$`)
	webServers = setOf("nginx apache2 httpd caddy lighttpd haproxy traefik")
	engines    = map[string]string{"postgres": "Postgres", "mysqld": "MySQL", "mariadbd": "MySQL", "mongod": "MongoDB",
		"redis-server": "Redis", "redis-check-rdb": "Redis"} // on Debian, the one is a link to the other
	// Every server has these, so they say nothing of this one.
	everyday = manifests.LazyPattern(`^(systemd|dbus|cron|atd|ssh|rsyslog|polkit|udisks|user$|snapd|unattended-upgrades|networkd-|networking|ifup|` +
		`multipathd|irqbalance|chrony|ntp|containerd|packagekit|ModemManager|acpid|haveged|uuidd)|getty`)
)

// profile leaves out the later names of each list when all would not fit.
func (s *survey) profile(domains []string, running []process, found []find) string {
	var servers, databases, apps, daemons []string
	for _, find := range found {
		databases = append(databases, find.engine)
	}
	for _, p := range running {
		switch {
		case webServers[p.program]:
			servers = append(servers, p.program)
		case engines[p.program] != "":
			databases = append(databases, engines[p.program])
		case !plainName().MatchString(p.service) || everyday().MatchString(p.service) || caretaker().MatchString(p.service):
		case p.isApp:
			apps = append(apps, p.service)
		default:
			daemons = append(daemons, p.service)
		}
	}
	lists := [][]string{distinct(servers), domains, distinct(databases), slices.Concat(distinct(apps), distinct(daemons))}
	system := s.system()
	for most := 8; ; most-- {
		profile := system
		for i, heading := range []string{"Web server", "Sites", "Databases", "Services"} {
			if names := lists[i]; len(names) > 0 && most > 0 {
				profile += fmt.Sprintf("\n%s: %s", heading, first(names, most))
			}
		}
		if len(profile) <= maxProfile {
			return profile
		}
	}
}

func (s *survey) system() string {
	name := "Linux"
	if found := systemName().FindStringSubmatch(s.text("/etc/os-release", "/usr/lib/os-release")); found != nil {
		name = cmp.Or(strings.Replace(found[1], " GNU/Linux", "", 1), name)
	}
	var memory unix.Sysinfo_t
	unix.Sysinfo(&memory)
	system := fmt.Sprintf("%s, %s, %s, %s of memory", name, runtime.GOARCH, wire.Count(runtime.NumCPU(), "core"), chore.Size(int64(memory.Totalram)*int64(memory.Unit)))
	if disk := (unix.Statfs_t{}); s.local("/") && unix.Statfs(s.outside("/"), &disk) == nil {
		system += fmt.Sprintf(", a %s root disk", chore.Size(int64(disk.Blocks)*disk.Bsize))
	}
	return system
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func first(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func some(names []string) string { return first(names, 3) }
