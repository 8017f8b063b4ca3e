package main

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"aromba/internal/release"
	"aromba/internal/release/build"
	"aromba/internal/release/publish"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"aromba-release": main}) }

func TestTranscripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: map[string]func(*testscript.TestScript, bool, []string){"built": built}})
}

// built stands in for a slow build: "built VERSION CONTENT" leaves tarballs whose Warden is a bare header.
func built(script *testscript.TestScript, _ bool, words []string) {
	dist, folder := publish.Site(script.MkAbs("dist")), publish.Site(script.MkAbs("folder"))
	for architecture, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		header, err := binary.Append(nil, binary.LittleEndian, elf.Header64{Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Machine: uint16(machine), Version: 1})
		script.Check(err)
		script.Check(folder.Write("aromba-warden", append(header, words[1]...)))
		var packed bytes.Buffer
		tarball := release.Tarball{Version: words[0], Architecture: architecture}
		script.Check(tarball.Pack(&packed, string(folder), false))
		script.Check(dist.Write(tarball.Name(), packed.Bytes()))
	}
	script.Check(dist.Write(build.RecipeFile(words[0]), []byte(script.ReadFile("keys/"+publish.SettingsFile))))
}
