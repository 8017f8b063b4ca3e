package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"aromba/internal/redact"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

func kilobytes(count int) string { return strings.Repeat("x", count<<10) }

func measuresAsDu(t *testing.T, top string) wire.Tree {
	t.Helper()
	tree, err := viewWith().Measure(t.Context(), wire.MeasureArguments{Path: top, Top: 2})
	if want := outputOf(t, "du", "-sxB1", top); err != nil || fmt.Sprintf("%d\t%s\n", tree.Bytes, top) != want || tree.Unreadable > 0 {
		t.Errorf("got %+v, %v; du says %s", tree, err, want)
	}
	return tree
}

// nest makes folders within folders, whose whole path may be longer than the kernel takes.
func nest(t *testing.T, top string, depth int) {
	root, err := os.OpenRoot(top)
	testbed.Must(t, err)
	defer root.Close()
	testbed.Must(t, root.MkdirAll(strings.Repeat(strings.Repeat("n", 30)+"/", depth), 0o755))
}

func TestMeasureAgreesWithDu(t *testing.T) {
	top := t.TempDir()
	big := testbed.Write(t, top, "a/big", kilobytes(9000))
	for i := range 1200 {
		testbed.Write(t, top, fmt.Sprintf("many/%d/caf\xe9-%d", i%2*(i%20), i), kilobytes(i%3/2))
	}
	testbed.Must(t, os.Link(big, top+"/a/again"), os.Truncate(testbed.Write(t, top, "sparse", "x"), 1<<30))
	link(t, "/usr", top, "usr")
	nest(t, top, maxNesting)
	tree := measuresAsDu(t, top)
	if tree.Files != 1203 || tree.BiggestFolders[0].Path != top+"/a" || tree.BiggestFolders[1].Path != top+"/many" || tree.BiggestFiles[1].Bytes >= 9000<<10 {
		t.Errorf("got %+v", tree)
	}
	measuresAsDu(t, big)
	ended, end := context.WithCancel(t.Context())
	end()
	if tree, err := viewWith().Measure(ended, wire.MeasureArguments{Path: top}); err != nil || !tree.Partial || tree.Files > 0 {
		t.Errorf("with no time left: got %+v, %v", tree, err)
	}

	nest(t, top, maxNesting+1)
	if _, partial := answer(t, "du", "-s", top); !partial {
		t.Error("a sum that leaves out a folder was passed off as whole")
	}
}

func TestMeasureStaysOnItsFilesystem(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	top := t.TempDir()
	testbed.Must(t, os.Mkdir(top+"/disk", 0o755))
	mount(t, "tmpfs", top+"/disk", "tmpfs", 0)
	mount(t, testbed.Write(t, top, "disk/big", kilobytes(500)), testbed.Write(t, top, "mounted", ""), "", unix.MS_BIND)
	testbed.Write(t, top, "own", kilobytes(8))
	if tree := measuresAsDu(t, top); tree.Files != 1 {
		t.Errorf("got %+v", tree)
	}
}

func TestMeasureNamesNothingThatIsClosed(t *testing.T) {
	top := t.TempDir()
	for _, name := range []string{"fenced/inner/rows", ".ssh/inner/key", "open/shown"} {
		testbed.Write(t, top, name, kilobytes(100))
	}
	view := viewWith(top + "/fenced")
	for name, files := range map[string]int64{top: 3, top + "/fenced": 1, link(t, top+"/fenced", t.TempDir(), "way"): 1} {
		tree, err := view.Measure(t.Context(), wire.MeasureArguments{Path: name, Top: 100, Depth: 9})
		if err != nil || tree.Files != files || tree.Bytes < files*100<<10 || tree.Newest.IsZero() || strings.Contains(fmt.Sprint(tree), "shown") != (name == top) {
			t.Errorf("%s: got %+v, %v", name, tree, err)
		}
		testbed.HasNot(t, fmt.Sprint(tree), "inner")
	}
	view.Grant = func(string) error { return wire.Refused }
	_, named := view.Measure(t.Context(), wire.MeasureArguments{Path: top, Top: 1})
	_, total := view.Measure(t.Context(), wire.MeasureArguments{Path: top})
	if !errors.Is(named, wire.Refused) || total != nil {
		t.Errorf("without a grant, names gave %v and the total %v", named, total)
	}
}

func answer(t *testing.T, arguments ...string) (output string, partial bool) {
	t.Helper()
	view := viewWith()
	printed, partial, err := view.Answer(t.Context(), view.Policy.CheckArgs(arguments).Command, redact.New())
	testbed.Must(t, err)
	return string(printed), partial
}

func TestLsAndDuPrintAsTheRealOnesDo(t *testing.T) {
	top := t.TempDir()
	for i, size := range []int{0, 1, 1023, 1024, 1025, 10239, 10241, 1<<20 - 1, 5 << 20} {
		name := testbed.Write(t, top, fmt.Sprintf("files/%c%d", "a.Z"[i%3], i), strings.Repeat("x", size))
		testbed.Must(t, unix.Chmod(name, []uint32{0o644, 0o4755, 0o2640, 0o1777, 0o7000}[i%5]), os.Chtimes(name, time.Time{}, time.Unix(1e9+int64(i*7%9)*1e5, 0)))
	}
	testbed.Write(t, top, "a/b/c/d", kilobytes(30))
	link(t, "a0", top+"/files", "link")
	for _, command := range []string{"ls", "ls -A", "ls -rt", "ls -AS", "ls -d", "ls -lA", "ls -lAh", "du", "du -s", "du -h -d1", "du -mc"} {
		arguments := append(strings.Fields(command), map[string]string{"ls": top + "/files", "du": top}[command[:2]])
		output, _ := answer(t, arguments...)
		if strings.Contains(command, "-l") {
			arguments = append(arguments, "-o", "--time-style=long-iso")
		}
		got, want := strings.Split(output, "\n"), strings.Split(outputOf(t, arguments...), "\n")
		if strings.Contains(command, "-l") {
			// Ours has no total, no count of names and no padding.
			for i, line := range want {
				if fields := strings.Fields(line); len(fields) > 2 {
					want[i] = strings.Join(append([]string{fields[0][:10]}, fields[2:]...), " ")
				}
			}
			want = want[1:]
		} else if command[:2] == "du" {
			// Ours goes by size, not by the order on disk.
			slices.Sort(got)
			slices.Sort(want)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", command, diff)
		}
	}
	output, _ := answer(t, "ls", "-l", top+"/files/link")
	testbed.Has(t, output, "/link -> "+top+"/files/a0\n")
	testbed.Write(t, top, "odd/one\ntwo", "")
	output, _ = answer(t, "ls", top+"/odd")
	testbed.Has(t, output, "one?two\n")
}

func BenchmarkMeasure(b *testing.B) {
	for b.Loop() {
		_, err := viewWith().Measure(b.Context(), wire.MeasureArguments{Path: "/usr", Top: 20})
		testbed.Must(b, err)
	}
}
