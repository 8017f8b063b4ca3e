package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"aromba/internal/redact"
)

func init() {
	benchmarks = append(benchmarks, benchmark{"redact", "ms/GB", redactAgainstCopy})
}

// redactAgainstCopy streams real logs through the redactor, and then through nothing, on one core.
func redactAgainstCopy() (ours, peer float64, err error) {
	const held = "a value that the process holds"
	logs, planted, err := logsWithKeys(held)
	if err != nil {
		return 0, 0, err
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	redactor := redact.New(held)
	var out bytes.Buffer
	cost := func(round func() error) (float64, error) {
		took, err := median(15, func() error {
			out.Reset()
			return round()
		})
		return took.Seconds() * 1e3 / (float64(len(logs)) / 1e9), err
	}
	ours, err = cost(func() error {
		reader := redactor.Reader(bytes.NewReader(logs))
		if _, err := reader.WriteTo(&out); err != nil {
			return err
		}
		if reader.Count() != planted {
			return fmt.Errorf("found %d secrets where %d were planted", reader.Count(), planted)
		}
		return nil
	})
	if err != nil {
		return 0, 0, err
	}
	peer, err = cost(func() error {
		// Hiding the shortcuts of both ends makes this a copy through a buffer, as any filter's is.
		_, err := io.Copy(struct{ io.Writer }{&out}, struct{ io.Reader }{bytes.NewReader(logs)})
		return err
	})
	return ours, peer, err
}

// logsWithKeys repeats the corpus's logs to 16 MB, with a secret after every thousandth line.
func logsWithKeys(held string) (logs []byte, planted int, err error) {
	folder := os.Getenv("AROMBA_CORPUS")
	if folder == "" {
		return nil, 0, errors.New("set AROMBA_CORPUS to the folder of public test files, whose logs/*.log are measured")
	}
	var text []byte
	paths, _ := filepath.Glob(filepath.Join(folder, "logs", "*.log"))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, 0, err
		}
		text = append(text, content...)
	}
	if len(text) == 0 {
		return nil, 0, fmt.Errorf("there is no logs/*.log in %s; check AROMBA_CORPUS", folder)
	}
	secrets := []string{"sk-" + strings.Repeat("aB3", 16), "postgres://shop:hunter2@db/shop", `{"password":"a b"}`, held}
	for lines := 0; len(logs) < 16e6; {
		for line := range bytes.Lines(text) {
			logs = append(logs, line...)
			lines++
			if lines%1000 == 0 {
				logs = fmt.Appendf(logs, "Feb 10 00:00:01 shop app[1]: using %s\n", secrets[planted%len(secrets)])
				planted++
			}
		}
	}
	return logs, planted, nil
}
