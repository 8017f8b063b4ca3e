package packages

import (
	"bytes"

	"aead.dev/minisign"

	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
)

// SignatureSuffix, added to a package's name, names its signature.
const SignatureSuffix = ".minisig"

// Verify checks an archive's signature with the key among its files, and returns that key as
// minisign writes it. Anyone can make a key: whether it is the author's is for the caller to judge.
func Verify(archive, signature []byte, files Files) (signer string, err error) {
	keyText, hasKey := files[layout.SkillSigner]
	signature = manifests.Tidy(signature)
	var key minisign.PublicKey
	var signed minisign.Signature
	switch {
	case !hasKey:
		return "", wire.Errorf(wire.Invalid, "the package has no %s, so its signature cannot be checked; %s", layout.SkillSigner, packAgain)
	case key.UnmarshalText(bytes.TrimSpace(manifests.Tidy(keyText))) != nil:
		return "", wire.Errorf(wire.Invalid, "the package's %s is not a minisign public key; %s", layout.SkillSigner, packAgain)
	case len(signature) > MaxSignature || signed.UnmarshalText(signature) != nil:
		return "", wire.Errorf(wire.Invalid, "the package's signature is not one that minisign makes; get its .minisig file from the author again")
	case signed.KeyID != key.ID():
		return "", wire.Errorf(wire.Invalid, "the package is signed with another key (%X) than the one in it (%X); get both files from the author again", signed.KeyID, key.ID())
	case !minisign.Verify(key, archive, signature):
		return "", wire.Errorf(wire.Invalid, "the package does not match its signature, so one was changed after signing; get both files from the author again")
	}
	return key.String(), nil
}
