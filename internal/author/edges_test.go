package author

import (
	"testing"

	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	edge.Try(t, maxFrontMatter, "16 KiB", func(size int) error {
		return edge.Of(convertSkillMD([]byte("---\ndescription: "+edge.Letters(size-len("description: \n"))+"\n---\n"), "a"))
	})
}
