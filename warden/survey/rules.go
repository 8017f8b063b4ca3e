package survey

import (
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"aromba/warden/policy"
)

// skipped has what is the system's, is temporary or can be fetched again: each a path, a name, or the last two names.
var skipped = setOf(`
	/usr /etc /bin /sbin /lib /lib32 /lib64 /libx32 /boot /efi /run /snap /nix /opt/aromba /var/lib/aromba-apps/releases /var/log /var/run /var/lock
	/var/lib/apt /var/lib/dpkg /var/lib/ucf /var/lib/systemd /var/lib/cloud /var/lib/snapd /var/lib/flatpak /var/lib/dkms
	/var/lib/gems /var/lib/fail2ban /var/lib/command-not-found /var/lib/PackageKit /var/lib/amazon /var/lib/waagent
	/var/lib/containerd /var/lib/kubelet /var/spool/postfix/etc /var/spool/postfix/lib /var/spool/postfix/pid /var/spool/exim4/db
	usr/share usr/lib usr/include lost+found .snapshots .zfs .git .hg .svn .Trash share/Trash
	tmp temp .tmp cache .cache caches __pycache__ testdata overlay2 io.containerd.snapshotter.v1.overlayfs
	node_modules bower_components site-packages dist-packages vendor third_party pkg/mod
	.cargo .rustup .nvm .npm .yarn .pnpm-store share/pnpm .bun .deno .volta .pyenv .rbenv .rvm .gem .bundle .asdf share/mise share/uv
	.m2 .gradle .ivy2 .sdkman .nuget .dotnet .composer .cpan .cpanm .oh-my-zsh .vim .vscode-server .cursor-server .terraform .linuxbrew`)

var dataNames = strings.Fields("uploads storage media data backups")

// systemBackups begin the names of what Debian itself keeps in /var/backups.
var systemBackups = strings.Fields("dpkg. apt.extended_states aptitude.pkgstates alternatives.tar passwd.bak group.bak shadow.bak gshadow.bak")

// A file with one of these endings is no database, so its size need not be asked.
var plainEndings = setOf(`.jpg .jpeg .png .gif .webp .svg .ico .mp3 .mp4 .pdf .woff .woff2 .ttf .html .css .js .mjs .ts .tsx .jsx .map .json
	.php .py .pyc .rb .go .rs .c .h .java .class .jar .o .so .md .txt .xml .yml .yaml .log .gz .xz .zst .zip`)

// marks is a set of the names by which a folder's content tells what it is.
type marks uint32

var markNames = strings.Fields(`.git PG_VERSION ibdata1 mysql.ibd aria_log_control WiredTiger WiredTiger.wt mongod.lock
	CACHEDIR.TAG conda-meta go.env volumes containers network plugins overlay-layers`)

var markOf = func() map[string]marks {
	bits := map[string]marks{}
	for i, name := range markNames {
		bits[name] = 1 << i
	}
	return bits
}()

func marked(names string) (set marks) {
	for name := range strings.FieldsSeq(names) {
		set |= markOf[name]
	}
	return set
}

var (
	repositoryMarks = marked(".git")
	postgresMarks   = marked("PG_VERSION")
	mysqlMarks      = marked("ibdata1 mysql.ibd aria_log_control")
	mongoMarks      = marked("WiredTiger WiredTiger.wt mongod.lock")
	// A cache, or a toolchain that was unpacked.
	fetchedMarks = marked("CACHEDIR.TAG conda-meta go.env")
	dockerMarks  = marked("volumes containers network plugins")
	podmanMarks  = marked("overlay-layers")
)

func (m marks) any(of marks) bool { return m&of != 0 }

// holdsContainers is true where Docker or Podman keeps its layers, of which only the volumes are data.
func (m marks) holdsContainers() bool { return m&dockerMarks == dockerMarks || m.any(podmanMarks) }

// A spot is a folder, and what the folders above it make of it.
type spot struct {
	path  string
	depth int
	// claim is the outermost folder, this one included, that is named for data.
	claim        *claim
	inRepository bool
}

// A claim becomes a find once a file is seen in it, so that no empty folder is fenced.
type claim struct {
	find
	depth int
	made  atomic.Bool
}

var rules = policy.New(nil)

// enter returns the spot of a folder in this one, if that is searched.
func (s spot) enter(m *machine, name string) (spot, bool) {
	parent := s.path
	s.path, s.depth = join(parent, name), s.depth+1
	lastTwo := s.path[strings.LastIndexByte(parent, '/')+1:]
	if skipped[s.path] || skipped[name] || skipped[lastTwo] || parent == "/var/lib/docker" && name != "volumes" || rules.Path(s.path, true) != policy.Open {
		return s, false
	}
	if s.claim == nil {
		if what := namedFor(s.path, name); what != "" && !m.tooWide(s.path) {
			s.claim = &claim{find: find{path: s.path, what: what, rank: byName}, depth: s.depth}
		}
	}
	return s, true
}

// descend returns the spot of any folder, going by names alone.
func descend(m *machine, folder string) (at spot, searched bool) {
	at, searched = spot{path: "/"}, true
	for _, name := range strings.FieldsFunc(folder, func(r rune) bool { return r == '/' }) {
		if at, searched = at.enter(m, name); !searched {
			break
		}
	}
	return at, searched
}

const mail = "mail"

func namedFor(folder, name string) (what string) {
	switch {
	case slices.ContainsFunc(dataNames, func(data string) bool { return strings.EqualFold(data, name) }):
		return "a folder named " + strings.ToLower(name)
	case name == "_data" && path.Base(path.Dir(path.Dir(folder))) == "volumes":
		return "a container's volume"
	case policy.MailSpool(folder):
		return mail
	}
	return ""
}

// madeBy reports whether a file shows the folder to be in use. A .gitkeep does not, nor an empty mailbox.
func (c *claim) madeBy(name string, size func() int64) bool {
	ofSystem := c.path == "/var/backups" && slices.ContainsFunc(systemBackups, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	return name[0] != '.' && !ofSystem && (c.what != mail || size() > 0)
}

func join(folder, name string) string { return strings.TrimSuffix(folder, "/") + "/" + name }

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
