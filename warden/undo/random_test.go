package undo_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/manifests"
)

// An author writes random scripts. It follows what each path is, so that most commands succeed.
type author struct {
	*rand.Rand
	// paths holds f for a file, d for a folder and o for anything else.
	paths map[string]byte
	// ordinary keeps to what a user other than root can do.
	ordinary bool
}

func newAuthor(seed int) *author {
	return &author{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), paths: map[string]byte{".": 'd'}}
}

// None is long: an overlay cannot move or link a file whose path in it is over 256 bytes.
var oddNames = []string{"a", "b", "c", "log.1", "two words", "line\nbreak", "\xff\xfe", "-rf", "é*'\"\\"}

// An ACL that lets user 1234 read, as the kernel stores it.
const acl = "0x0200000001000700ffffffff02000400d204000004000500ffffffff10000500ffffffff20000500ffffffff"

// commands are chosen among evenly. Each letter after @ picks a path: f, d or o by kind, x for a file
// or folder, l for all but folders, a for any, and n for a new one. # is a number.
var commands = []string{
	"echo # > @n", "seq # > @n", "echo # > @f", "seq # >> @f", "truncate -s # @f", "truncate -s 2M @f", ": >> @f",
	"echo # | dd of=@f bs=4k seek=40 conv=notrunc status=none", "sed -i s/1/#/ @f", "cp -p @f @n", "cp @f @f",
	"chmod 7%o @x", "chmod -R o-r @d", "touch @x", "touch -h -d '2001-02-03 # seconds' @a",
	"ln @l @n", "ln @f @n", "ln -f @f @f", "ln -s # @n", "mkdir @n", "mkdir @n", "mkfifo @n",
	"mv -T @a @n", "mv -T @d @n", "mv -T @l @l", "mv -T @d @d", "exchange @a @a", "rm @l", "rm @l", "rm -r @d",
	"setfattr -n user.a -v # @x", "setfattr -n user.b -v # @x", "setfattr -x user.a @x",
	"setfattr -n system.posix_acl_access -v " + acl + " @x", "setfattr -n system.posix_acl_default -v " + acl + " @d",
}

var (
	rootsCommands = []string{"chown -h #:# @a", "chown -R # @d", "chmod 0 @x"}
	// A chore could not make these.
	furnishings = []string{"chmod 6755 @f", "chmod 4711 @f", "setcap cap_net_raw+p @f", "chmod 3775 @d"}
)

var prelude = fmt.Sprintf("exchange() { perl -e 'syscall(%d, -100, $ARGV[0], -100, $ARGV[1], 2)' \"$@\"; }\n", unix.SYS_RENAMEAT2)

// tree returns a script that fills an empty folder.
func (a *author) tree() string {
	script := a.script(4, []string{"mkdir @n"}) + a.script(8, []string{"seq # > @n"}) +
		a.script(15, slices.DeleteFunc(a.commands(), func(command string) bool { return strings.HasPrefix(command, "rm") }))
	if !a.ordinary {
		script += a.script(3, furnishings)
	}
	// Old times, so that one left unrestored cannot pass for the same.
	return script + "find . -exec touch -h -d '2020-01-02 03:04:05.6789' {} +\n"
}

func (a *author) commands() []string {
	if a.ordinary {
		return slices.Clone(commands)
	}
	return slices.Concat(commands, rootsCommands)
}

func (a *author) chore() string { return a.script(5+a.IntN(30), a.commands()) }

func (a *author) script(length int, choices []string) string {
	script := prelude
	for range length {
		script += a.command(choices[a.IntN(len(choices))]) + " || true\n"
	}
	return script
}

func (a *author) command(pattern string) string {
	pattern = strings.NewReplacer("#", fmt.Sprint(1+a.IntN(5000)), "%o", fmt.Sprintf("%02o", a.IntN(64))).Replace(pattern)
	parts := strings.Split(pattern, "@")
	var paths []string
	for i, part := range parts[1:] {
		path := a.pick(part[0])
		if path == "" {
			return "true"
		}
		if part[0] == 'f' {
			// After a command that failed it could be a pipe, which would wait for ever.
			parts[0] = "[ -f " + quoted(path) + " ] && " + parts[0]
		}
		paths, parts[i+1] = append(paths, path), quoted(path)+part[1:]
	}
	a.follow(pattern, paths)
	return strings.Join(parts, "")
}

func (a *author) pick(letter byte) string {
	kinds := map[byte]string{'f': "f", 'd': "d", 'x': "fd", 'l': "fo", 'a': "fdo", 'n': "d"}[letter]
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(a.paths)), func(path string) bool {
		return !strings.Contains(kinds, string(a.paths[path])) || path == "." && letter != 'n' && letter != 'x'
	})
	if len(paths) == 0 {
		return ""
	}
	path := paths[a.IntN(len(paths))]
	if letter == 'n' {
		if path += "/" + oddNames[a.IntN(len(oddNames))]; a.paths[path] != 0 {
			return ""
		}
	}
	return path
}

// follow does to the author's paths what a command will do to the tree.
func (a *author) follow(pattern string, paths []string) {
	from, to := paths[0], paths[len(paths)-1]
	cut := func(top string) map[string]byte {
		taken := map[string]byte{}
		for path, kind := range a.paths {
			if manifests.Within(path, top) {
				taken[path[len(top):]] = kind
				delete(a.paths, path)
			}
		}
		return taken
	}
	paste := func(top string, taken map[string]byte) {
		for rest, kind := range taken {
			a.paths[top+rest] = kind
		}
	}
	switch program := strings.Fields(pattern)[0]; {
	case program == "rm":
		cut(from)
	case program == "mv", program == "exchange":
		if manifests.Within(from, to) || manifests.Within(to, from) {
			return
		}
		moved, other := cut(from), cut(to)
		if program == "mv" && len(other) > 1 {
			moved, other = other, moved // it fails, so both stay
		} else if program == "mv" {
			other = nil
		}
		paste(to, moved)
		paste(from, other)
	case a.paths[to] != 0:
	case program == "mkdir":
		a.paths[to] = 'd'
	case program == "mkfifo", strings.HasPrefix(pattern, "ln -s"), a.paths[from] == 'o':
		a.paths[to] = 'o'
	default:
		a.paths[to] = 'f'
	}
}

func quoted(path string) string { return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'" }
