package dashboard

import (
	"strings"

	"aromba/internal/wire"
	"aromba/manifests"
)

// maxDifference is how much of a diff a page shows.
const maxDifference = 30 << 10

// plan shows a manifest that the Warden refuses in the editor.
func (v *view) plan() {
	file := v.readManifest(v.name())
	plan, err := wire.PlanApp.Send(v.r.Context(), v.warden, wire.AppName{Name: v.name()})
	if err != nil {
		v.drawEditor(file, editorOf(file.Text, file.Digest, err))
		return
	}
	parsed, _ := manifests.ParseApp([]byte(file.Text))
	file.Digest = plan.Digest
	v.drawApp("plan", v.listed(v.name()), file, facts{
		"Effects": plan.Effects, "Edits": coloured(plan.Edits), "Difference": coloured(plan.Difference), "Source": parsed.Source,
	})
}

// A passage is some lines of a unified diff, with the class that colours them.
type passage struct{ Class, Text string }

var diffClasses = map[byte]string{'+': "good", '-': "bad", '@': "soft"}

func coloured(diff string) (passages []passage) {
	for text := range strings.Lines(cut(maxDifference, diff)) {
		line := passage{diffClasses[text[0]], text}
		if strings.HasPrefix(text, "--- /") {
			continue
		} else if strings.HasPrefix(text, "+++ /") {
			line = passage{"file", strings.TrimPrefix(text, "+++ ")}
		}
		if last := len(passages) - 1; last >= 0 && passages[last].Class == line.Class {
			passages[last].Text += line.Text
		} else {
			passages = append(passages, line)
		}
	}
	return passages
}
