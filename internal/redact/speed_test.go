package redact

import (
	encoding "encoding/base64"
	"io"
	"strings"
	"testing"

	"aromba/internal/testbed/corpus"
)

func BenchmarkLogs(b *testing.B) {
	var text string
	for _, name := range []string{"access-combined.log", "auth-rhel7.log", "auth-ubuntu-20.04.log", "syslog-ubuntu-20.04.log"} {
		text += corpus.Read(b, "logs/"+name)
	}
	r := New("a value that the process holds")
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		r.Reader(strings.NewReader(text)).WriteTo(io.Discard)
	}
}

// BenchmarkFields takes the strings of a journal line and of a reply, one in each iteration.
func BenchmarkFields(b *testing.B) {
	fields := []string{"skill:system", "run", "journalctl -r -o short-iso --no-hostname -u nginx", "ok", "name", "/var/log/nginx/error.log", "kind", "file", "2027-01-02T03:04:05Z"}
	r := New("a value that the process holds")
	for i := 0; b.Loop(); i++ {
		r.String(fields[i%len(fields)])
	}
}

// BenchmarkHostile repeats what sets off a rule without ever satisfying it, or without ever ending.
// A rule that is not linear stands out by orders of magnitude.
func BenchmarkHostile(b *testing.B) {
	for _, unit := range []string{
		"password=", "password ", "password=a ", "password=/a/", "token:error:", "token_", "key=", "key ", `"token">`, "<token><",
		"sk-", "eyJ-", "://a:", "://a:b", "@tcp(", "curl ", "curl -s ", "curl,-u", "mysql mariadb curl mongo ", "cookie:", "-", `\`,
		"chpasswd ", "?code=", "htpasswd -b,", "done\n", dashes + "END PRIVATE KEY" + dashes + "\n",
		begin + "PRIVATE KEY" + dashes, encoding.StdEncoding.EncodeToString(randomBytes(0, 3000)),
	} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(unit[:min(len(unit), 16)], func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				New().String(text)
			}
		})
	}
}
