// Package packaging holds the three ways in. Each only gets a release's folder onto the machine,
// and runs "aromba install" from there:
//
//	install.sh       checks and unpacks a tarball
//	make-deb.sh      wraps a tarball in a .deb, with the files in debian/
//	from-source.sh   builds the checkout, for "make install"
package packaging

import (
	_ "embed"
	"fmt"
	"strings"

	"aromba/internal/release"
)

// ScriptFile is the install script's name, beside the tarballs.
const ScriptFile = "install.sh"

//go:embed install.sh
var script string

// Script returns the install script of a publisher, which takes whatever that publisher signs. With
// the zero Settings it takes only the given tarballs, and says that they are not signed.
func Script(settings release.Settings, tarballs ...release.Tarball) []byte {
	var built strings.Builder
	for _, tarball := range tarballs {
		if settings.ReleaseKey == "" {
			fmt.Fprintf(&built, "tarball %s %s %d %s\n", tarball.Version, tarball.Architecture, tarball.Size, tarball.SHA256)
		}
	}
	return []byte(strings.NewReplacer("@KEY@", settings.ReleaseKey, "@HOST@", settings.Host, "@BUILT@", built.String()).Replace(script))
}
