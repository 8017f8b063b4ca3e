package testbed

import (
	"debug/elf"
	"debug/gosym"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"aromba/manifests"
)

var update = flag.Bool("update", false, "rewrite each program's dependencies.txt")

// importRules says what of ours each folder may import, beside itself.
var importRules = map[string]struct {
	may []string
	why string
}{
	"":          {nil, "the top package only carries the SDKs' source"},
	"cmd":       {[]string{"."}, "a main only joins parts"},
	"warden":    {[]string{"cage", "manifests", "internal/credential", "internal/tether", "internal/watchdog", "internal/archive", "internal/link", "internal/wire", "internal/redact", "internal/layout", "internal/resident", "internal/release", "internal/versions"}, "all that it links runs as root"},
	"worker":    {[]string{"host", "manifests", "internal/watchdog", "internal/database", "internal/link", "internal/wire", "internal/redact", "internal/layout", "internal/providers", "internal/release"}, "it holds no power, and can only ask"},
	"host":      {[]string{"manifests", "sdk/abi", "internal/resident"}, "it knows nothing of chat or policy"},
	"cage":      {nil, "it knows nothing of what it holds"},
	"manifests": {nil, "both sides must read a file the same way"},
	"sdk":       {nil, "authors take a copy of it"},
	"skills":    {[]string{"sdk"}, "bundled skills get no more than a stranger's"},
	"examples":  {[]string{"sdk"}, "examples get no more than a stranger's skill"},
	"internal":  {[]string{"", "manifests", "sdk/abi", "warden/policy", "warden/packages", "warden/apps", "warden/nginx"}, "of the Warden, only its pure checkers are shared"},
}

// standardOnly lists the folders that a skill's author builds, offline.
var standardOnly = []string{"sdk", "skills", "examples"}

func goList(t *testing.T, system string, arguments ...string) []string {
	t.Helper()
	command := exec.Command("go", append([]string{"list", "-C", Repository()}, arguments...)...)
	goos, goarch, _ := strings.Cut(system, "/")
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	command.Stderr = os.Stderr
	output, err := command.Output()
	Must(t, err)
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' })
}

func TestImportRules(t *testing.T) {
	const format = `{{.ImportPath}} {{join .Imports " "}}`
	packages := slices.Concat(goList(t, "linux/amd64", "-f", format, "./..."), goList(t, "wasip1/wasm", "-f", format, "./sdk/...", "./skills/..."))
	for _, line := range packages {
		imports := strings.Fields(line)
		folder := strings.Split(imports[0]+"/", "/")[1]
		rule, known := importRules[folder]
		if !known {
			t.Errorf("%s is in a top-level folder that has no rule", imports[0])
		}
		for _, imported := range imports[1:] {
			ours, isOurs := strings.CutPrefix(imported+"/", "aromba/")
			allowed := slices.ContainsFunc(append(rule.may, folder), func(may string) bool { return may == "." || manifests.Within(ours, may) })
			if isOurs && !allowed {
				t.Errorf("%s imports %s, but %s", imports[0], imported, rule.why)
			}
			if host, _, _ := strings.Cut(imported, "/"); strings.Contains(host, ".") && slices.Contains(standardOnly, folder) {
				t.Errorf("%s imports %s, but must build with the standard library alone", imports[0], imported)
			}
		}
	}
}

// A new dependency must show in a diff, above all in the Warden.
func TestDependencyLists(t *testing.T) {
	for _, program := range goList(t, "linux/amd64", "./cmd/...") {
		dependencies := goList(t, "linux/amd64", "-deps", "-f",
			`{{if or (not .Standard) (eq .ImportPath "os/exec" "net/http" "plugin")}}{{.ImportPath}}{{end}}`, program)
		slices.Sort(dependencies)
		path := filepath.Join(Repository(), strings.TrimPrefix(program, "aromba/"), "dependencies.txt")
		if *update {
			Must(t, os.WriteFile(path, []byte(strings.Join(dependencies, "\n")+"\n"), 0o644))
		}
		committed, _ := os.ReadFile(path)
		if diff := cmp.Diff(strings.Fields(string(committed)), dependencies); diff != "" {
			t.Errorf("%s links other packages than its list says; if that is meant, run \"go test ./internal/testbed -update\":\n%s", program, diff)
		}
		if program != "aromba/cmd/aromba-worker" && slices.Contains(dependencies, "github.com/tetratelabs/wazero") {
			t.Errorf("%s can run as root, so it must not be able to load WebAssembly", program)
		}
	}
}

func TestWorkerCannotStartAProcess(t *testing.T) {
	for _, line := range goList(t, "linux/amd64", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./cmd/aromba-worker") {
		if imports := strings.Fields(line); strings.HasPrefix(line, "aromba/") && slices.Contains(imports, "os/exec") {
			t.Errorf("%s is in the Worker, and imports os/exec", imports[0])
		}
	}
	release, err := Built()
	Must(t, err)
	if found := processStarters(t, release.Worker()); len(found) > 0 {
		t.Errorf("the Worker links %v", found)
	}
	if len(processStarters(t, release.Warden())) == 0 {
		t.Error("this check sees nothing even in the Warden, which does start processes")
	}
}

// Package os links a bare clone into every Go program, to probe the kernel. It runs no program, and
// the Worker's seccomp filter refuses it.
var startsAProcess = regexp.MustCompile(`^(os\.[sS]tartProcess|os/exec\.\(\*Cmd\)|syscall\.(forkExec|forkAndExec|Exec$)|.*/unix\.Exec$|.*libc\.X(v?fork|exec|system|popen|posix_spawn))`)

func processStarters(t *testing.T, program string) (found []string) {
	file, err := elf.Open(program)
	Must(t, err)
	defer file.Close()
	lines, err := file.Section(".gopclntab").Data()
	Must(t, err)
	table, err := gosym.NewTable(nil, gosym.NewLineTable(lines, file.Section(".text").Addr))
	Must(t, err)
	for _, function := range table.Funcs {
		if startsAProcess.MatchString(function.Name) {
			found = append(found, function.Name)
		}
	}
	return found
}
