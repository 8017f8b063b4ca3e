package instrument

import (
	"fmt"
	"strings"
	"testing"

	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	for _, e := range []struct {
		most                       int
		words, form, item, between string
	}{
		{maxBlocks, "40 blocks", "%s", `{"kind":"text","text":"A"}`, ","},
		{maxText, "over 500", `{"kind":"text","text":"%s"}`, "a", ""},
		{maxOptions, "12 options", `{"kind":"choice","name":"a","text":"A","options":[%s]}`, `{"text":"A#","value":#}`, ","},
		{maxRows, "24 rows", `{"kind":"table","columns":["A"],"rows":[%s]}`, `["A"]`, ","},
		{maxColumns, "6 columns", `{"kind":"table","columns":[%s],"rows":[[%[1]s]]}`, `"A"`, ","},
		{maxFormula - len("1."), "300", `{"kind":"result","name":"a","text":"A","formula":"1.%s"}`, "0", ""},
	} {
		edge.Try(t, e.most, e.words, func(size int) error {
			return edge.Of(check(t, "A", fmt.Sprintf(e.form, edge.Each(size, e.item, e.between))))
		})
	}
	edge.Try(t, maxDepth, "20 deep", func(size int) error {
		_, _, err := compile(strings.Repeat("-", size-1)+"1", nil)
		return err
	})
}
