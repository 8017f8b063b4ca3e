// Package credential hashes PINs and passwords, and reads authenticator codes.
package credential

import (
	"crypto/rand"
	"encoding/base32"
	"fmt"
	"net/url"
	"time"

	"github.com/pquerna/otp/hotp"
	"golang.org/x/crypto/argon2"
)

const codeSeconds = 30

// Random returns so many bytes, as for a salt.
func Random(length int) []byte {
	bytes := make([]byte, length)
	rand.Read(bytes)
	return bytes
}

// Hash is Argon2id at the least cost that OWASP advises, which takes 19 MiB.
func Hash(secret string, salt []byte) []byte {
	return argon2.IDKey([]byte(secret), salt, 2, 19<<10, 1, 32)
}

// CodeStep returns the half minute, of the present one and its neighbours, whose code the digits are.
func CodeStep(key, digits string, now time.Time) (step int64, ok bool) {
	present := now.Unix() / codeSeconds
	for step = present + 1; key != "" && step >= present-1; step-- {
		if hotp.Validate(digits, uint64(step), key) {
			return step, true
		}
	}
	return 0, false
}

// NewCodeKey returns a key for an authenticator.
func NewCodeKey() string { return base32.StdEncoding.EncodeToString(Random(20)) }

// CodeAddress returns the line that an authenticator reads from a QR code.
func CodeAddress(key, label string) string {
	return fmt.Sprintf("otpauth://totp/Aromba:%s?secret=%s&issuer=Aromba", url.PathEscape(label), key)
}
