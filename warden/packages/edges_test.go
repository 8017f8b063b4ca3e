package packages

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aromba/internal/testbed/edge"
	"aromba/manifests"
)

func TestEdges(t *testing.T) {
	tool := func(name, summary, schema string) string {
		return fmt.Sprintf(`"tools":[{"name":%q,"summary":%q,"input":{"type":"object","a":%s}}]`, name, summary, schema)
	}
	list := func(kind, item string) func(int) string {
		return func(size int) string { return `"` + kind + `":[` + edge.Each(size, item, ",") + "]" }
	}
	for _, e := range []struct {
		most  int
		words string
		offer func(size int) string
	}{
		{maxOffer, "256 KiB", func(size int) string { return `"tools":[]` + strings.Repeat(" ", size-len(`{"abi":1,"tools":[]}`)) }},
		{maxTools, "64 tools", list("tools", `{"name":"a#",`+anyInput+`}`)},
		{maxCommands, "32 commands", list("commands", `{"name":"a#"}`)},
		{maxWatchers, "32 watchers", list("watchers", `{"name":"a#","every":60}`)},
		{maxTopics, "32 topics", func(size int) string { return `"commands":[{"name":"a",` + list("topics", `"a"`)(size) + "}]" }},
		{maxEvery, "a week", func(size int) string { return fmt.Sprintf(`"watchers":[{"name":"a","every":%d}]`, size) }},
		{-minEvery, "a minute", func(size int) string { return fmt.Sprintf(`"watchers":[{"name":"a","every":%d}]`, -size) }},
		{maxLine, "500 characters", func(size int) string { return tool("a", edge.Letters(size), "1") }},
		{maxSchema, "16 KiB", func(size int) string {
			return tool("a", "", `"`+edge.Letters(size-len(`{"type":"object","a":""}`))+`"`)
		}},
		{maxSchemaDepth, "32 deep", func(size int) string { return tool("a", "", strings.Repeat("[", size-1)+strings.Repeat("]", size-1)) }},
	} {
		edge.Try(t, e.most, e.words, func(size int) error { return edge.Of(Check(sample("tools.json", `{"abi":1,`+e.offer(size)+"}"))) })
	}
	edge.Try(t, maxShellFiles, "64", func(size int) error { return edge.Of(Check(withScripts(size - 2))) })
	edge.Try(t, MaxModule, "32 MiB", func(size int) error { return edge.Of(Check(sample("skill.wasm", edge.Letters(size)))) })
	edge.Try(t, manifests.MaxSize, "64 KiB", func(size int) error { return edge.Of(Check(sample("instructions.md", edge.Letters(size)))) })
	folder := folderOf(t, sample())
	edge.Try(t, maxFolderEntries, "4096 entries", func(size int) error {
		had, _ := os.ReadDir(filepath.Join(folder, "scripts"))
		for i := len(had); i < size; i++ {
			os.Symlink("none", filepath.Join(folder, "scripts", fmt.Sprint(".", i)))
		}
		scripts, err := os.Open(filepath.Join(folder, "scripts"))
		if err != nil {
			return err
		}
		defer scripts.Close()
		return edge.Of(namesIn(scripts))
	})
}
