package redact

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var twoWords = regexp.MustCompile(`[a-z]{2} [a-z]{2}`)

// ownMessages returns the strings of several words in a folder's source, by their places.
func ownMessages(t *testing.T, folder string) map[string]string {
	messages, files := map[string]string{}, token.NewFileSet()
	err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING && twoWords.MatchString(literal.Value) {
				messages[files.Position(literal.Pos()).String()], _ = strconv.Unquote(literal.Value)
			}
		}
		return nil
	})
	if err != nil || len(messages) == 0 {
		t.Fatalf("no messages in %s: %v", folder, err)
	}
	return messages
}

// What Aromba says about keys and secrets passes through the redactor too.
func TestOwnMessagesSurvive(t *testing.T) {
	verb := regexp.MustCompile(`%[-+#.*\[\]0-9]*[a-z]`)
	for _, folder := range []string{"warden", "worker", "internal/cli", "skills/system"} {
		for place, format := range ownMessages(t, "../../"+folder) {
			for _, value := range []string{"/srv/shop/api-token.txt", "/etc/ssl/private/shop.key", "/srv/secret", "api.example.com", "permission denied"} {
				message := verb.ReplaceAllStringFunc(format, func(verb string) string {
					switch verb[len(verb)-1] {
					case 'd', 'f':
						return "401"
					case 'q':
						return strconv.Quote(value)
					}
					return value
				})
				if clean, count := New().String(message); count > 0 {
					t.Errorf("%s: %s", place, shorten(clean))
				}
			}
		}
	}
}
