package survey

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"aromba/warden/files"
	"aromba/warden/policy"
	"aromba/warden/state"
)

const (
	// largeFile is the size over which a file's first bytes are read. No smaller one is opened, and so no decoy.
	largeFile = 10_000_000
	// emptyDump is more than the size of a Redis dump with no keys.
	emptyDump = 200
	// Postgres numbers what its users make from firstOwnNumber, and a new Mongo has ownCollections.
	firstOwnNumber = 16384
	ownCollections = 3
)

var mysqlsOwn = setOf("mysql performance_schema sys")

// databaseFolder reports whether a folder is a database's, and finds it if so.
func (w *walk) databaseFolder(fd int, folder string, has marks) bool {
	found := find{path: folder, rank: database}
	switch {
	case has.any(postgresMarks):
		found.engine = "Postgres"
		w.within(fd, folder, "base", func(base int, at string, entry files.Entry) {
			w.within(base, at, string(entry.Name), func(tables int, _ string, entry files.Entry) {
				number, _ := strconv.Atoi(string(entry.Name))
				found.inUse = found.inUse || number >= firstOwnNumber && sizeOf(tables, string(entry.Name)) > 0
			})
		})
	case has.any(mysqlMarks):
		found.engine = "MySQL"
		w.within(fd, folder, ".", func(_ int, _ string, schema files.Entry) {
			if !mysqlsOwn[string(schema.Name)] && schema.Name[0] != '#' {
				w.within(fd, folder, string(schema.Name), func(_ int, _ string, table files.Entry) {
					found.inUse = found.inUse || string(table.Name) != "db.opt"
				})
			}
		})
	case has.any(mongoMarks):
		found.engine = "MongoDB"
		collections := 0
		w.within(fd, folder, ".", func(_ int, _ string, entry files.Entry) {
			if strings.HasPrefix(string(entry.Name), "collection-") {
				collections++
			}
		})
		found.inUse = collections > ownCollections
	default:
		return false
	}
	found.what = "a " + found.engine + " data folder"
	w.add(fd, found)
	return true
}

// within visits the entries of a folder in parent, with that folder's handle and path.
func (w *walk) within(parent int, at, name string, visit func(folder int, at string, entry files.Entry)) {
	if slices.Contains(w.apart[at], name) {
		return
	}
	fd, err := openFolder(parent, name)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	if name != "." {
		at = join(at, name)
	}
	w.each(fd, w.apart[at], func(entry files.Entry) { visit(fd, at, entry) })
}

// databaseFile finds a file that is a Redis dump, or a large SQLite database.
func (w *walk) databaseFile(folder int, at, name string) {
	size, header := sizeOf(folder, name), ""
	if size > largeFile && rules.Path(join(at, name), true) == policy.Open {
		header = headerOf(folder, name)
	}
	switch {
	case header == "SQLite format 3\x00":
		w.add(folder, find{path: join(at, name), what: "a large SQLite database", rank: database, engine: "SQLite", inUse: true})
		for _, beside := range []string{name + "-wal", name + "-shm"} {
			if statOf(folder, beside).Mode&unix.S_IFMT == unix.S_IFREG {
				w.add(folder, find{path: join(at, beside), what: "part of a SQLite database", rank: database})
			}
		}
	case strings.HasPrefix(header, "REDIS"), strings.HasPrefix(name, "dump") && strings.HasSuffix(name, ".rdb"), name == "appendonly.aof":
		w.add(folder, find{path: join(at, name), what: "a Redis dump", rank: database, engine: "Redis", inUse: size > emptyDump})
	case strings.HasSuffix(name, ".aof.manifest") && !w.tooWide(at):
		w.add(folder, find{path: at, what: "a Redis log of writes", rank: database, engine: "Redis"})
	}
}

func headerOf(folder int, name string) string {
	fd, err := openIn(folder, name, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var header [16]byte
	unix.Pread(fd, header[:], 0)
	return string(header[:])
}

func (s *survey) databaseReasons(found []find) (reasons []state.Reason) {
	for _, find := range found {
		if name := s.outside(find.path); find.inUse {
			reasons = append(reasons, state.Reason{Key: "database:" + name, Text: fmt.Sprintf("%s has data in %s", find.engine, name)})
		}
	}
	return reasons
}
