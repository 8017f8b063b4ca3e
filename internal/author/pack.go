package author

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"

	"aead.dev/minisign"

	"aromba/internal/layout"
	"aromba/warden/packages"
)

const packageSuffix = ".aromba"

// A Package is a skill's archive, as it was written.
type Package struct {
	Path, SignaturePath string
	Signer              minisign.PublicKey
	// Signed is false while the signing is left to the stock minisign.
	Signed bool
}

// Pack writes NAME-VERSION.aromba into a folder, for signing with the secret half of signer.
func (b *Built) Pack(folder string, signer minisign.PublicKey) (Package, error) {
	return b.pack(folder, signer, nil)
}

// PackAndSign is Pack with the signature beside it. The same skill and key always give the same bytes.
func (b *Built) PackAndSign(folder string, key minisign.PrivateKey) (Package, error) {
	return b.pack(folder, key.Public().(minisign.PublicKey), &key)
}

func (b *Built) pack(folder string, signer minisign.PublicKey, key *minisign.PrivateKey) (Package, error) {
	name := b.Manifest.Name + "-" + b.Manifest.Version + packageSuffix
	path := filepath.Join(folder, name)
	packed := Package{Path: path, SignaturePath: path + packages.SignatureSuffix, Signer: signer, Signed: key != nil}
	files := maps.Clone(b.Files)
	files[layout.SkillSigner] = publicText(signer)
	archive, err := files.Pack(true)
	if err != nil {
		return packed, err
	}
	if key == nil {
		// A signature of an earlier package would pass for this one's until someone tried it.
		if signature, err := readText(packed.SignaturePath, packages.MaxSignature); err == nil && !minisign.Verify(signer, archive, signature) {
			os.Remove(packed.SignaturePath)
		}
		return packed, save(folder, packages.Files{name: archive})
	}
	hashed := minisign.NewReader(bytes.NewReader(archive))
	io.Copy(io.Discard, hashed)
	signature := hashed.SignWithComments(*key, "file:"+name+"\thashed", fmt.Sprintf("signature from minisign key %016X", signer.ID()))
	signature = append(bytes.TrimSpace(signature), '\n')
	// A key with no password has no checksum either.
	if !minisign.Verify(signer, archive, signature) {
		return packed, fmt.Errorf("the secret key %016X is damaged, since its signatures do not verify; restore it from a backup", signer.ID())
	}
	return packed, save(folder, packages.Files{name: archive, name + packages.SignatureSuffix: signature})
}
