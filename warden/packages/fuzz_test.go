package packages

import (
	"testing"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
)

func FuzzOffer(f *testing.F) {
	f.Add(string(sample()[layout.SkillOffer]))
	f.Fuzz(func(t *testing.T, offer string) {
		contents, err := Check(sample(layout.SkillOffer, offer))
		if err != nil {
			if kind := wire.AsError(err).Kind; kind != wire.Invalid && kind != wire.Limit {
				t.Errorf("the refusal is of kind %s: %v", kind, err)
			}
			return
		}
		seen := map[string]bool{}
		for _, tool := range contents.Offer.Tools {
			if seen[tool.Name] || contents.Scripts[tool.Name] != nil || !manifests.IsLine(tool.Name+tool.Summary) || len(tool.Input) > maxSchema {
				t.Errorf("accepted %+v", tool)
			}
			seen[tool.Name] = true
		}
	})
}
