package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"

	"aromba/cmd/bench/workload/tally"
	"aromba/sdk/abi"
)

var (
	workloadModule = sync.OnceValues(func() ([]byte, error) { return buildModule("aromba/cmd/bench/workload") })
	extismModule   = sync.OnceValues(func() ([]byte, error) { return buildModule("aromba/cmd/bench/extism") })

	workloadCall = abi.Call{Tool: "tally", Input: []byte(`{"path":"/var/log/nginx/access.log"}`)}
)

// buildModule builds a package as a skill is built. It runs in the folder of this module.
func buildModule(importPath string) ([]byte, error) {
	folder, err := os.MkdirTemp("", "aromba-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "module.wasm")
	build := exec.Command("go", "build", "-buildmode=c-shared", "-trimpath", "-o", path, importPath)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("cannot build %s: %w\n%s", importPath, err, output)
	}
	return os.ReadFile(path)
}

// A workload is an access log, with the Warden's reply that carries it and the right answer.
type workload struct {
	log   string
	reply []byte
	want  tally.Result
}

// newWorkload makes lines of about 92 bytes.
func newWorkload(lines int) (w workload, err error) {
	var log strings.Builder
	statuses := []int{200, 200, 200, 304, 404, 200, 500}
	for i := range lines {
		fmt.Fprintf(&log, "203.0.113.%d - - [12/Mar/2026:10:%02d:%02d +0000] \"GET /products/item/%d HTTP/1.1\" %d %d\n",
			100+i%150, i/60%60, i%60, 1000+i*37%9000, statuses[i%len(statuses)], 1000+i*91%9000)
	}
	w.log, w.want = log.String(), tally.Count(log.String())
	w.reply, err = abi.Reply{Data: fmt.Appendf(nil, `{"lines":%d}`, lines), Text: []byte(w.log)}.Encode()
	return w, err
}

func (w workload) verify(answer []byte) error {
	var got tally.Result
	if err := json.Unmarshal(answer, &got); err != nil || !reflect.DeepEqual(got, w.want) {
		return fmt.Errorf("the module answered %q, not %+v", answer, w.want)
	}
	return nil
}
