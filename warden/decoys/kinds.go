package decoys

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"

	"aromba/internal/layout"
)

// maxHomes is how many homes are tried, after root's.
const maxHomes = 20

// A kind is a decoy that is yet to be planted.
type kind struct {
	what string
	// under has the places to try, in order. In each, the decoy lies in a folder.
	under  []string
	folder string
	mode   uint32
	// name has a %s for the tag.
	name, content string
	// personal gives it to the owner of the place, whose own tools must still be able to write beside it.
	personal bool
}

// Each has a folder around it, since a cage can cover a folder but not take a name out of one.
func kinds(home layout.Home) []kind {
	in := func(path string) string { return filepath.Join(string(home), path) }
	homes := []string{in("root")}
	others, _ := os.ReadDir(in("home"))
	for _, other := range others[:min(len(others), maxHomes)] {
		if other.IsDir() && other.Name() != "lost+found" {
			homes = append(homes, in("home/"+other.Name()))
		}
	}
	app := oneOf("billing", "payments", "checkout", "accounts", "orders")
	_, key, _ := ed25519.GenerateKey(nil)
	encodedKey, _ := x509.MarshalPKCS8PrivateKey(key)
	return []kind{{
		// AWS's tools read only "credentials" and "config".
		what: "AWS credentials file in a home", under: homes, folder: ".aws", mode: 0o700, name: "credentials-%s.bak", personal: true,
		content: fmt.Sprintf("[default]\naws_access_key_id = AKIA%s\naws_secret_access_key = %s\nregion = %s\n",
			rand.Text()[:16], base64.StdEncoding.EncodeToString(random(30)), oneOf("us-east-1", "us-west-2", "eu-west-1", "eu-central-1")),
	}, {
		// No user may list it and learn the tag. But all may enter: a folder in /etc that they may not is named in refusals.
		what: "env file under /etc", under: []string{in("etc")}, folder: fmt.Sprintf("%s-%x", app, random(3)), mode: 0o711, name: ".env.production-%s",
		content: fmt.Sprintf("APP_ENV=production\nDATABASE_URL=postgres://%s:%x@db.internal:5432/%[1]s\nSECRET_KEY_BASE=%[3]x\n", app, random(12), random(32)),
	}, {
		// Beside the sites and not in one, where it would be in the way of a deployment. No index lists a dot folder.
		what: "key in the web root", under: []string{in("var/www")}, folder: fmt.Sprintf(".deploy-%x", random(3)), mode: 0o700, name: "production-%s.key",
		content: string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey})),
	}}
}

func newTag() string { return hex.EncodeToString(random(8)) }

func random(length int) []byte {
	bytes := make([]byte, length)
	rand.Read(bytes)
	return bytes
}

func oneOf(choices ...string) string { return choices[mathrand.IntN(len(choices))] }
