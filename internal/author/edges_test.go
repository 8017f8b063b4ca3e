package author

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"aromba/internal/testbed/edge"
)

func TestEdges(t *testing.T) {
	edge.Try(t, maxFrontMatter, "16 KiB", func(size int) error {
		return edge.Of(convertSkillMD([]byte("---\ndescription: "+edge.Letters(size-len("description: \n"))+"\n---\n"), "a"))
	})
	source := Source{Folder: t.TempDir()}
	edge.Try(t, maxWatchedFolders, "2000 folders", func(size int) error {
		for i := range size - 1 {
			os.Mkdir(filepath.Join(source.Folder, fmt.Sprint("a", i)), 0o700)
		}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		return edge.Of(source.Watch(ctx))
	})
}
