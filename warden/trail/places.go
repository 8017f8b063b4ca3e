package trail

import (
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/warden/policy"
)

const (
	// maxMarks bounds what a fence remembers, if one thing after another is moved away from its path.
	maxMarks = 32
	maxLinks = 8
)

// Places returns each path that is known to lead behind a fence now, beginning with its own.
func (l *Look) Places(fence string) []string {
	homes, _ := l.follow(fence)
	places := homes
	for _, home := range homes {
		places = adding(places, l.mounted().boundTo(home)...)
	}
	return places
}

// Marks returns a fence's marks as they should be kept now. Of a file, or of a path where nothing is,
// the folder above is marked too, so that what next takes that name is fenced wherever the folder goes.
func (l *Look) Marks(fence string) []Mark {
	homes, marks := l.follow(fence)
	for _, home := range homes {
		for place := home; place != "/"; place = path.Dir(place) {
			stat, err := l.inspect(place)
			if err != nil || kindOf(&stat) == unix.S_IFLNK {
				continue
			}
			mark, ok := l.markOf(place, &stat)
			mark.Below = strings.TrimPrefix(home[len(place):], "/")
			if at := slices.IndexFunc(marks, func(old Mark) bool { return old.Below == mark.Below && l.isAt(old, place, &stat) }); ok && at >= 0 {
				marks[at] = mark
			} else if ok {
				marks = append(marks, mark)
			}
			if kindOf(&stat) == unix.S_IFDIR {
				break
			}
		}
	}
	if len(marks) > maxMarks { // the first is what the fence was made for
		marks = slices.Delete(marks, 1, len(marks)-maxMarks+1)
	}
	for i, mark := range marks {
		// As JSON would give them back, so that a name that is not UTF-8 is no change each time.
		marks[i].Path, marks[i].Below = string([]rune(mark.Path)), string([]rune(mark.Below))
	}
	return marks
}

// follow returns the fence's path and wherever its files have gone, and those of its marks that may still be met.
func (l *Look) follow(fence string) (homes []string, marks []Mark) {
	homes, stayed := []string{fence}, false
	for _, mark := range l.fences[fence] {
		place, gone := l.find(mark)
		if place != "" {
			mark.Path, homes, stayed = place, adding(homes, path.Join(place, mark.Below)), stayed || place == fence
		}
		if !gone {
			marks = append(marks, mark)
		}
	}
	if !stayed {
		homes = adding(homes, l.throughLinks(fence))
	}
	return homes, marks
}

// throughLinks follows the links that have been put in a fence's path, as after a move to another disk.
// Only root's count: whoever owns an uploads folder must not be able to fence the logs with it.
func (l *Look) throughLinks(fence string) string {
	name := fence
	for range maxLinks {
		link := name
		stat, err := l.inspect(link)
		for err == unix.ELOOP && link != "/" {
			link = path.Dir(link)
			stat, err = l.inspect(link)
		}
		if err != nil || kindOf(&stat) != unix.S_IFLNK {
			if policy.WholeSystemFolder(name) || new(policy.Policy).Path(name, true) == policy.Unreachable {
				break
			}
			return name
		}
		target, err := os.Readlink(link)
		if err != nil || int(stat.Uid) != os.Geteuid() {
			break
		} else if !path.IsAbs(target) {
			target = path.Join(path.Dir(link), target)
		}
		name = path.Join(target, name[len(link):])
	}
	return fence
}

func adding(paths []string, more ...string) []string {
	for _, name := range more {
		if !slices.Contains(paths, name) {
			paths = append(paths, name)
		}
	}
	return paths
}
