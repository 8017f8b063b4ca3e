package edge

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const repository = "../../.."

// Times are in seconds, in the table and in the code.
var units = map[string]float64{
	"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "TiB": 1 << 40, "MB": 1e6, "GB": 1e9,
	"s": 1, "second": 1, "minute": 60, "hour": 3600, "day": 86400,
}

func figuresIn(text string) (figures []float64) {
	for _, found := range regexp.MustCompile(`(\d[\d,]*(?:\.\d+)?)(?: (\w+))?`).FindAllStringSubmatch(text, -1) {
		number, _ := strconv.ParseFloat(strings.ReplaceAll(found[1], ",", ""), 64)
		figures = append(figures, number*max(1, units[strings.TrimSuffix(found[2], "s")]))
	}
	return figures
}

// declared has the expressions of a folder's constants and variables.
type declared map[string][]ast.Expr

func declaredIn(t *testing.T, files []string) declared {
	all := declared{}
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == len(spec.Names) {
				for i, name := range spec.Names {
					all[name.Name] = append(all[name.Name], spec.Values[i])
				}
			}
		}
	}
	return all
}

// value works out arithmetic on numbers, units of time and the folder's other constants.
func (d declared) value(expression ast.Expr) float64 {
	text := regexp.MustCompile(`\b[A-Za-z][\w.]*`).ReplaceAllStringFunc(types.ExprString(expression), func(name string) string {
		if unit, isTime := strings.CutPrefix(name, "time."); isTime {
			return fmt.Sprint(units[strings.ToLower(unit)])
		} else if others := d[name]; others != nil {
			return fmt.Sprint(d.value(others[0]))
		}
		return name
	})
	result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, text)
	if err != nil {
		return -1
	}
	value, _ := constant.Float64Val(result.Value)
	return value
}

// A row of the table names constants, or the test of a limit that has none.
type row struct{ what, limit, code string }

func rows(t *testing.T) (all []row) {
	for _, found := range regexp.MustCompile(`(?m)^\| (.+?) \| (.+?) \|.*\|(.*)\|$`).FindAllStringSubmatch(read(t, repository+"/docs/limits.md"), -1) {
		if !strings.HasPrefix(found[1], "**") && found[1] != "What" {
			all = append(all, row{found[1], found[2], found[3]})
		}
	}
	if len(all) == 0 {
		t.Fatal("the table has no row")
	}
	return all
}

type name struct{ folder, constant string }

func namesIn(text string) (names []name) {
	for _, group := range regexp.MustCompile("`(\\w+): (.*?)`").FindAllStringSubmatch(text, -1) {
		for constant := range strings.FieldsSeq(group[2]) {
			names = append(names, name{group[1], constant})
		}
	}
	return names
}

func read(t *testing.T, file string) string {
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// goFiles returns the tests or the sources, by the name of their folder.
func goFiles(tests bool) map[string][]string {
	files := map[string][]string{}
	filepath.WalkDir(repository, func(name string, _ fs.DirEntry, _ error) error {
		if folder := filepath.Base(filepath.Dir(name)); strings.HasSuffix(name, ".go") && strings.HasSuffix(name, "_test.go") == tests {
			files[folder] = append(files[folder], name)
		}
		return nil
	})
	return files
}

func TestTheTableOfLimitsAgreesWithTheCode(t *testing.T) {
	sources, folders := goFiles(false), map[string]declared{}
	for _, row := range rows(t) {
		for _, n := range namesIn(row.code) {
			if folders[n.folder] == nil {
				folders[n.folder] = declaredIn(t, sources[n.folder])
			}
			all := folders[n.folder]
			if !strings.HasPrefix(n.constant, "TestEdges") && !slices.ContainsFunc(all[n.constant], func(e ast.Expr) bool { return slices.Contains(figuresIn(row.limit), all.value(e)) }) {
				t.Errorf("%s: no constant %s.%s is any of %q; bring docs/limits.md up to date", row.what, n.folder, n.constant, row.limit)
			}
		}
	}
}

// A test names a limit in its code or its comment, and one of another folder as FOLDER.CONSTANT.
func TestEachLimitIsNamedByATestOfEdges(t *testing.T) {
	named, test := map[name]bool{}, regexp.MustCompile(`(?m)^(?://.*\n)*func TestEdges(?s:.*?)^}`)
	for folder, files := range goFiles(true) {
		for _, file := range files {
			tests := strings.Join(test.FindAllString(read(t, file), -1), "\n")
			for _, word := range regexp.MustCompile(`(?:(\w+)\.)?(\w+)`).FindAllStringSubmatch(tests, -1) {
				named[name{cmp.Or(word[1], folder), word[2]}], named[name{folder, word[1]}] = true, true
			}
		}
	}
	excused := namesIn(read(t, repository+"/docs/testing.md"))
	for _, row := range rows(t) {
		names := namesIn(row.code)
		if len(names) == 0 {
			t.Errorf("%s: name its constants, or its test, in docs/limits.md", row.what)
		}
		for _, n := range names {
			if named[n] == slices.Contains(excused, n) {
				t.Errorf("%s: %s.%s must be named either by a TestEdges or in docs/testing.md, and only there", row.what, n.folder, n.constant)
			}
		}
	}
}
