package redact

import (
	encoding "encoding/base64"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

var logLayouts = append([]string{"2027-01-02T03:04:05.000000001Z %s\n", "web-1  | %s\n", `level=info msg="%s"` + "\n"}, layouts...)

func backwards(lines []string) []string {
	lines = slices.Clone(lines)
	slices.Reverse(lines)
	return lines
}

func privateBlock(title string, body ...string) []string {
	lines := []string{begin + title + dashes}
	for _, line := range body {
		lines = append(lines, "«"+line+"»")
	}
	return append(lines, dashes+"END "+title+dashes)
}

// awkwardKeys have lines that nothing but their place gives away.
func awkwardKeys() (keys [][]string) {
	for _, last := range []string{"done", "Abcd", "/abc", "1234", "aw==", "abcdefghijkl"} {
		keys = append(keys, privateBlock("PRIVATE"+" KEY", "R64", "R64", last))
	}
	zeros := encoding.StdEncoding.EncodeToString(make([]byte, 60))[:70]
	return append(keys,
		privateBlock("OPENSSH PRIVATE"+" KEY", zeros, "R64abcdef", zeros, "=="),
		privateBlock("PGP PRIVATE"+" KEY BLOCK", "R64", "abcd", "=abcd"),
		privateBlock("OpenVPN Static"+" key V1", "H32", "H32", "H32"))
}

func TestPrivateKeysInEveryOrder(t *testing.T) {
	keys := awkwardKeys()
	for size := range 48 {
		keys = append(keys, armored("EC PRIVATE"+" KEY", byte(size), 2*48+size))
	}
	for _, key := range keys {
		for _, layout := range logLayouts {
			other := lay(layout, []string{"listening on port 80"})
			for _, lines := range [][]string{key, backwards(key), slices.Concat(backwards(key), backwards(key))} {
				for cut := range lines {
					// The text begins at any line, alone or below others, or ends at any.
					expect(t, New(), lay(layout, lines[cut:])+other)
					expect(t, New(), other+lay(layout, lines[cut:]))
					expect(t, New(), other+lay(layout, lines[:cut]))
				}
			}
			if t.Failed() {
				return
			}
		}
	}
}

func TestOtherProgramsWriteBetweenTheLinesOfAKey(t *testing.T) {
	key := awkwardKeys()[0]
	for _, lines := range [][]string{key, backwards(key)} {
		var text string
		for _, line := range lines {
			text += "Feb 10 00:00:01 shop app[1]: " + line + "\nFeb 10 00:00:01 shop web[2]: GET / 200 1024\n"
		}
		expect(t, New(), text+"Feb 10 00:00:01 shop app[1]: done\n")
	}
}

func TestCertificatesSurviveBesideAKeyInEitherOrder(t *testing.T) {
	bundle := slices.Concat(armored("CERTIFICATE", 1, 700), awkwardKeys()[0], armored("CERTIFICATE", 2, 701))
	for _, layout := range logLayouts {
		expect(t, New(), lay(layout, bundle))
		expect(t, New(), lay(layout, backwards(bundle)))
	}
}

func TestOnlySoManyLinesWait(t *testing.T) {
	footer := awkwardKeys()[0][4]
	expect(t, New(), "done\n"+strings.Repeat("«done»\n", mostWaiting)+footer)
	expect(t, New(), strings.Repeat("x ", window)+": done\n"+footer)
	synctest.Test(t, func(t *testing.T) {
		source, log := io.Pipe()
		go io.WriteString(log, strings.Repeat("done\n", mostWaiting+1))
		buffer := make([]byte, 100)
		if n, err := New().Reader(source).Read(buffer); string(buffer[:n]) != "done\n" {
			t.Errorf("got %q, %v", buffer[:n], err)
		}
	})
}

func TestALogGoesOnAfterTheTailOfAKey(t *testing.T) {
	ordinary := `{"level":"INFO","msg":"listening on port 80"}` + "\n"
	clean, _ := New().String(awkwardKeys()[0][4] + "\n" + strings.Repeat(ordinary, 2*patience))
	if !strings.HasSuffix(clean, ordinary) {
		t.Errorf("got %s", shorten(clean))
	}
}
