package redact

import (
	"bytes"
	encoding "encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aromba/internal/testbed/corpus"
)

func Example() {
	fmt.Println(New().String("connecting to postgres://shop:hunter2@db/shop"))
	// Output: connecting to postgres://shop:[redacted]@db/shop 1
}

func expect(t *testing.T, r *Redactor, example string) {
	t.Helper()
	text, want, count := split(example)
	if got, n := r.String(text); got != want || n != count {
		t.Errorf("near %s\n got %d marks, want %d in %s", firstDifference(got, want), n, count, firstDifference(want, got))
	}
	holdsInvariants(t, r, text)
}

func shorten(text string) string {
	if len(text) > 600 {
		text = text[:300] + " ... " + text[len(text)-300:]
	}
	return fmt.Sprintf("%#q", text)
}

func TestSecretsAreReplaced(t *testing.T) {
	for _, example := range anywhere {
		expect(t, New(), example)
		expect(t, New(), "Feb 10 00:00:01 shop app[1]: "+example+"\r\nnext line\n")
	}
	for _, example := range files {
		expect(t, New(), example)
	}
}

func TestOrdinaryTextSurvives(t *testing.T) {
	for _, example := range harmless {
		expect(t, New(), example+"\n")
	}
	expect(t, New(), "secrets:\n  - db_password\npassword:\n  file: ./db.txt\n")
}

func TestEveryShapeIsReached(t *testing.T) {
	for _, s := range shapes {
		expect(t, New(), "saw «"+s.prefix+strings.ToUpper(random)+"» here")
	}
}

func TestExactValues(t *testing.T) {
	r := New("", "short", "open sesame/1", "sesame/1 please", "first line\nsecond \"line\"", "redacted", "ted] ago")
	for _, example := range []string{
		"a short «open sesame/1»!",
		"«open sesame/1 please»",
		"?q=«open+sesame%2F1»",
		`"«open sesame\/1»"`,
		"«first line»\n«second \"line\"»\n",
		`"«second \"line\"»"`,
		"it was «redacted», and is " + Mark,
	} {
		expect(t, r, example)
	}
	holdsInvariants(t, r, "password=x ago ago"+strings.Repeat(" ago", 2*passes))
}

func TestNothingIsAllocatedWithoutASecret(t *testing.T) {
	r := New("open sesame")
	for _, example := range harmless {
		text := expand(example) + "\n"
		if n := testing.AllocsPerRun(3, func() { r.String(text) }); n > 0 {
			t.Errorf("%v allocations for %q", n, text)
		}
	}
}

func randomBytes(seed byte, size int) []byte {
	content := make([]byte, size)
	rand.NewChaCha8([32]byte{seed}).Read(content)
	return content
}

// armored returns the lines of a PEM block of random bytes, as an example.
func armored(title string, seed byte, size int) []string {
	lines := strings.Split(string(bytes.TrimSpace(pem.EncodeToMemory(&pem.Block{Type: title, Bytes: randomBytes(seed, size)}))), "\n")
	for i := range lines {
		// The bytes may spell one of expand's words.
		lines[i] = strings.Join(strings.Split(lines[i], ""), "¦")
		if strings.Contains(title, "PRIVATE") && i > 0 && i < len(lines)-1 {
			lines[i] = "«" + lines[i] + "»"
		}
	}
	return lines
}

var layouts = []string{"%s\n", "    %s\r\n", "Feb 10 00:00:01 shop app[1]: %s\n", `{"log":"%s\n","stream":"stdout"}` + "\n"}

func lay(layout string, lines []string) (text string) {
	for _, line := range lines {
		text += fmt.Sprintf(layout, line)
	}
	return text
}

func TestPrivateKeysWhereverTheTextIsCut(t *testing.T) {
	for seed := range byte(36) {
		key := armored("RSA PRIVATE"+" KEY", seed, 4*48+12+int(seed))
		for _, layout := range layouts {
			for cut := range key {
				expect(t, New(), lay(layout, key[cut:])+lay(layout, []string{"all done"}))
				expect(t, New(), lay(layout, key[:cut])+"app: listening on port 80\n")
			}
		}
	}
}

func TestPrivateKeysInOneLine(t *testing.T) {
	key := armored("PRIVATE"+" KEY", 1, 200)
	header, footer := key[0], key[len(key)-1]
	for _, newline := range []string{`\n`, `\r\n`, `\\n`, " ", "#012"} {
		body := "«" + strings.NewReplacer("«", "", "»", "").Replace(strings.Join(key[1:len(key)-1], newline)) + "»"
		expect(t, New(), `{"private_key":"`+header+newline+body+newline+footer+`\n","id":"SHOP"}`)
		expect(t, New(), `{"log":"`+header+newline+body+`","id":"shop"}`)
	}
	expect(t, New(), `"`+strings.Join(key[2:], `\n`)+`"`)
	expect(t, New(), "KEY=\""+strings.Join(key, "\n")+"\"\nUSER=ann\n")
	expect(t, New(), key[0]+"\n"+key[1]+"\ncron[2]: session closed for root\n"+strings.Join(key[2:], "\n"))
	expect(t, New(), "expected "+header+" in the file\n"+strings.Repeat("cron[2]: session closed\n", patience+1)+"done\n")
}

func TestCertificatesAndPublicKeysSurvive(t *testing.T) {
	for seed := range byte(48) {
		for _, title := range []string{"CERTIFICATE", "PUBLIC KEY"} {
			lines := armored(title, seed, 1200+int(seed))
			for _, layout := range layouts {
				expect(t, New(), lay(layout, lines))
			}
			escaped, _ := json.Marshal(strings.Join(lines, "\n"))
			expect(t, New(), `{"key":`+string(escaped)+`}`)
			expect(t, New(), strings.Repeat("x ", window/2-int(seed)*100)+string(escaped)+strings.Repeat(" x", window))
		}
	}
}

func TestSecretsAtTheBordersOfALongLine(t *testing.T) {
	filler := strings.Repeat("lorem ipsum ", window/4)
	r := New("open sesame")
	for _, example := range append(slices.Clone(anywhere), "«open sesame»") {
		for _, border := range []int{window - 2*reach, window - reach, window} {
			for before := 0; before < len(expand(example))+8; before += 13 {
				expect(t, r, filler[:border-before]+" "+example+" "+filler[:reach*3])
			}
		}
	}
}

func TestEndlessSecrets(t *testing.T) {
	long := strings.Repeat("R64", 3*window/len(random))
	for _, example := range []string{
		"a «sk¦-" + long + "» b",
		"a password=«" + long + "» b",
		`a "token":"«` + strings.Repeat(`a \" \\`, window) + `»" b`,
		`a \"token\":\"«` + strings.Repeat(`\\\" `, window) + `»\" b`,
		`a "token":"«` + strings.Repeat(`\\`, 2*window) + `»" b`,
		"password: |\n  «" + strings.Repeat("a b ", window) + "»\nb: c",
		"<token>«" + strings.Repeat("a b ", window) + "»</token> b",
		begin + "PRIVATE KEY" + dashes + `\n«` + long + `»\n` + dashes + "END PRIVATE KEY" + dashes,
	} {
		expect(t, New(), example)
	}
	value := encoding.RawURLEncoding.EncodeToString(randomBytes(0, 2*window))
	if got, _ := New(value).String("a " + value + " b"); strings.ReplaceAll(got, Mark, "") != "a  b" {
		t.Errorf("a long exact value became %s", shorten(got))
	}
}

// The public files hold no secret: their sources' keys were masked with a plain word.
func TestRealTextSurvives(t *testing.T) {
	lines := 0
	for _, folder := range []string{"logs", "nginx", "command-output"} {
		err := filepath.WalkDir(corpus.Path(t, folder), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := os.ReadFile(path)
			clean, _ := New().String(string(content))
			before := strings.Split(string(content), "\n")
			for i, line := range strings.Split(clean, "\n") {
				if lines++; line != before[i] {
					t.Errorf("%s:%d became %s", path, i+1, shorten(line))
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if lines < 10_000 {
		t.Errorf("only %d lines were found", lines)
	}
}
