package author

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"

	"aromba"
	"aromba/manifests"
	"aromba/warden/packages"
)

// SDKFolder is where a skill keeps its copy of the SDK.
const SDKFolder = "aromba-sdk"

// sdkFor returns the files of a language's SDK, without its tests.
func sdkFor(language string) packages.Files {
	files := filesIn(aromba.SDK, "sdk/rust")
	if language == "go" {
		files = filesIn(aromba.SDK, ".")
		maps.DeleteFunc(files, func(name string, _ []byte) bool {
			return path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go")
		})
		files["go.mod"] = []byte("module aromba\n\ngo 1.26.0\n")
	}
	files["LICENSE"], _ = aromba.SDK.ReadFile("LICENSE")
	return files
}

// sdk returns the SDK that this program has for the skill, if the skill is built from a copy of one.
func (s Source) sdk() packages.Files {
	for language, file := range map[string]string{"go": "go.mod", "rust": "Cargo.toml"} {
		if text, _ := readText(filepath.Join(s.Folder, file), manifests.MaxSize); bytes.Contains(text, []byte(SDKFolder)) {
			return sdkFor(language)
		}
	}
	return nil
}

// HasOtherSDK reports whether the skill's copy of the SDK differs from this program's.
func (s Source) HasOtherSDK() bool {
	for name, content := range s.sdk() {
		if copied, _ := readText(filepath.Join(s.Folder, SDKFolder, name), maxOutput); !bytes.Equal(copied, content) {
			return true
		}
	}
	return false
}

// RenewSDK replaces the skill's copy of the SDK with this program's.
func (s Source) RenewSDK() error {
	files, folder := s.sdk(), filepath.Join(s.Folder, SDKFolder)
	if files == nil {
		return fmt.Errorf("no go.mod or Cargo.toml in %s names %s, so it has no copy to renew; \"aromba skill new\" makes a skill with one", s.Folder, SDKFolder)
	}
	if info, err := os.Lstat(folder); !errors.Is(err, fs.ErrNotExist) && (err != nil || !info.IsDir()) {
		return fmt.Errorf("%s is not a folder of the skill's own, so it was left alone; remove it first", folder)
	}
	return mirror(folder, files)
}
