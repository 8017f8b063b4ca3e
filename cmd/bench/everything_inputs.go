package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"aromba/internal/testbed"
)

// inputs writes a server's files and logs from a seed.
type inputs struct {
	*rand.Rand
	root       *testbed.Booted
	vocabulary []string
	common     *rand.Zipf
}

func newInputs(root *testbed.Booted) *inputs {
	in := &inputs{Rand: rand.New(rand.NewPCG(2027, 13)), root: root}
	for range 5000 {
		var word []byte
		for range 1 + in.IntN(4) {
			word = append(word, "bcdfghklmnprstvz"[in.IntN(16)], "aeiou"[in.IntN(5)])
		}
		in.vocabulary = append(in.vocabulary, string(word))
	}
	in.common = rand.NewZipf(in.Rand, 1.2, 4, 4999)
	return in
}

func (in *inputs) word() string { return in.vocabulary[in.common.Uint64()] }

func (in *inputs) oneOf(choices ...string) string { return choices[in.IntN(len(choices))] }

func (in *inputs) address() string {
	client := in.common.Uint64()
	return fmt.Sprintf("10.%d.%d.%d", client%3, client>>8, client&255)
}

// writeFiles shares files among the places that tools and chores look at. A folder grows under any earlier one, and
// a file lands beside any earlier one, so a few folders are deep or crowded. One file in ten has text, and one in twenty is old.
func (in *inputs) writeFiles(files int) error {
	for _, place := range []struct {
		path    string
		percent int
	}{{"/srv/files", 70}, {"/srv/backups", 4}, {"/var/tmp/work", 10}, {"/home/ada/.cache", 10}, {"/var/log/apps", 3}, {"/etc/apps", 3}} {
		folders := []string{in.root.Path(place.path)}
		used := folders[:1:1]
		for i := range files * place.percent / 100 {
			folder := used[in.IntN(len(used))]
			if in.IntN(12) == 0 {
				folder = filepath.Join(folders[in.IntN(len(folders))], fmt.Sprint(in.word(), i))
				folders = append(folders, folder)
			}
			used = append(used, folder)
			var text []byte
			for lines := max(0, in.IntN(400)-360); lines > 0; lines-- {
				text = fmt.Appendln(text, in.message())
			}
			path, changed := filepath.Join(folder, fmt.Sprint(in.word(), i, in.oneOf(".js", ".conf", ".jpg", ".log", ".log.1", ""))), time.Now()
			if in.IntN(20) == 0 {
				changed = changed.AddDate(0, 0, -40-in.IntN(400))
			}
			if err := errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(path, text, 0o644), os.Chtimes(path, changed, changed)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in *inputs) message() string {
	switch in.IntN(40) {
	case 0:
		return fmt.Sprintf("error: cannot %s %s for %s: connection refused", in.word(), in.word(), in.address())
	case 1:
		return fmt.Sprintf("%s session=%016x token=%016x", in.word(), in.Uint64(), in.Uint64())
	}
	return fmt.Sprintf("%s %s %s/%s took %d ms", strings.ToUpper(in.word()), in.word(), in.word(), in.word(), in.IntN(3000))
}

// writeLogs writes the last two days of each, and half a day before as its rotated file. The access log has the given bytes.
func (in *inputs) writeLogs(size, systemLines int) (err error) {
	for _, log := range []struct {
		path  string
		bytes int
		line  func(time.Time) string
	}{
		{"/var/log/nginx/access.log", size, func(at time.Time) string {
			return fmt.Sprintf(`%s - - [%s] "%s /%s/%s%s HTTP/1.1" %s %d "-" "Mozilla/5.0 (X11; Linux x86_64) %s/%d.0"`, in.address(), at.Format("02/Jan/2006:15:04:05 -0700"),
				in.oneOf("GET", "GET", "GET", "POST"), in.word(), in.word(), in.oneOf("", "", ".css", fmt.Sprint("?page=", in.IntN(50))),
				in.oneOf("200", "200", "200", "200", "304", "404", in.oneOf("200", "301", "403", "502")), in.IntN(90_000), in.word(), in.IntN(9))
		}},
		{"/var/log/nginx/error.log", size / 20, func(at time.Time) string {
			return fmt.Sprintf(`%s [error] 41#41: *%d open() "/srv/%s/%s" failed (2: No such file or directory), client: %s`, at.Format("2006/01/02 15:04:05"), in.IntN(1e6), in.word(), in.word(), in.address())
		}},
		{"/var/log/syslog", size / 4, func(at time.Time) string {
			return fmt.Sprintf("%s shop %s[%d]: %s", at.Format(time.RFC3339Nano), in.word(), in.IntN(30_000), in.message())
		}},
		{"/var/log/auth.log", size / 20, func(at time.Time) string {
			return fmt.Sprintf("%s shop sshd[%d]: Failed password for invalid user %s from %s port %d ssh2", at.Format(time.Stamp), in.IntN(30_000), in.word(), in.address(), in.IntN(60_000))
		}},
		{"/var/log/fail2ban.log", size / 200, func(at time.Time) string {
			return fmt.Sprintf("%s fail2ban.actions [512]: NOTICE [sshd] %s %s", at.Format("2006-01-02 15:04:05,000"), in.oneOf("Ban", "Unban"), in.address())
		}},
		{"/root/system.log", 40 * systemLines, func(time.Time) string { return in.message() }},
	} {
		const span = 48 * time.Hour
		write := func(until time.Time, size int) []byte {
			text := make([]byte, 0, size+1000)
			for len(text) < size {
				text = fmt.Appendln(text, log.line(until.Add(-span/time.Duration(log.bytes)*time.Duration(size-len(text)))))
			}
			return text
		}
		var rotated bytes.Buffer
		packer, _ := gzip.NewWriterLevel(&rotated, gzip.BestSpeed)
		packer.Write(write(time.Now().Add(-span), log.bytes/4))
		path, then := in.root.Path(log.path), time.Now().Add(-span)
		err = errors.Join(err, packer.Close(), os.WriteFile(path+".2.gz", rotated.Bytes(), 0o640), os.Chtimes(path+".2.gz", then, then), os.WriteFile(path, write(time.Now(), log.bytes), 0o640))
	}
	return err
}
