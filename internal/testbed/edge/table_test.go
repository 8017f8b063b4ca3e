package edge

import (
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

func TestTheTableOfLimitsAgreesWithTheCode(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(repository, "docs/limits.md"))
	if err != nil {
		t.Fatal(err)
	}
	sources, folders := map[string][]string{}, map[string]declared{}
	filepath.WalkDir(repository, func(name string, _ fs.DirEntry, _ error) error {
		if folder := filepath.Base(filepath.Dir(name)); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			sources[folder] = append(sources[folder], name)
		}
		return nil
	})
	for _, row := range regexp.MustCompile("(?m)^\\| (.*?) \\| (.*?) \\|.*\\| (`.*`) \\|$").FindAllStringSubmatch(string(page), -1) {
		for _, group := range regexp.MustCompile("`(\\w+): (.*?)`").FindAllStringSubmatch(row[3], -1) {
			folder := group[1]
			if folders[folder] == nil {
				folders[folder] = declaredIn(t, sources[folder])
			}
			for name := range strings.FieldsSeq(group[2]) {
				if !slices.ContainsFunc(folders[folder][name], func(e ast.Expr) bool { return slices.Contains(figuresIn(row[2]), folders[folder].value(e)) }) {
					t.Errorf("%s: no constant %s.%s is any of %q; bring docs/limits.md up to date", row[1], folder, name, row[2])
				}
			}
		}
	}
	if len(folders) == 0 {
		t.Error("the table names no constant")
	}
}
