package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"aromba/internal/layout"
	"aromba/internal/testbed"
	"aromba/internal/wire"
)

// picoClawPrompt is quoted, and not measured here.
const picoClawPrompt = 13_700

func init() {
	benchmarks = append(benchmarks,
		together(prompt, benchmark{name: "prompt", unit: "bytes"}, benchmark{name: "prompt/100-skills", unit: "bytes"})...)
}

// prompt is the body of a conversation's first request, with every ability on and a profile of 400 bytes:
// with the bundled skills, and then with a hundred installed, each of which has three tools and instructions.
func prompt(instance *testbed.Instance) (sizes []pair, err error) {
	model := testbed.NewModel(func(testbed.ModelRequest) map[string]any { return testbed.Says("It is not.") })
	defer model.Close()
	if err := errors.Join(instance.SettleWithProfile(), instance.Up(), instance.Command("key", "--url", model.URL).Run(), instance.Command("web", "on").Run()); err != nil {
		return nil, err
	}
	worker := wire.NewClient(instance.Home.WorkerForRoot())
	for _, more := range []int{0, 100} {
		for i := 0; i < more && err == nil; i++ {
			err = installGauge(instance, fmt.Sprint("gauge-", i))
		}
		if err := errors.Join(err, say(worker, "/new", "new"), say(worker, "Why is the site slow?", "It is not.")); err != nil {
			return nil, err
		}
		requests := model.Requests()
		sizes = append(sizes, pair{float64(len(requests[len(requests)-1].Body)), picoClawPrompt})
	}
	return sizes, nil
}

func installGauge(instance *testbed.Instance, name string) error {
	folder := filepath.Join(string(instance.Release), "workshop", name)
	files := map[string]string{
		layout.SkillManifest:     fmt.Sprintf("name = %q\nversion = \"1.0.0\"\nsummary = \"Reads a tank's gauges\"\n", name),
		layout.SkillInstructions: "Look at the level first.\n",
	}
	for _, tool := range []string{"level", "flow", "pressure"} {
		files[filepath.Join(layout.SkillScripts, tool+".sh")] = "# summary: Measures the tank's " + tool + "\n# param: unit text metric\necho 7\n"
	}
	err := os.MkdirAll(filepath.Join(folder, layout.SkillScripts), 0o755)
	for path, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, path), []byte(content), 0o644))
	}
	return errors.Join(err, instance.Install(folder))
}
