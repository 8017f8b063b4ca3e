package credential

import (
	"encoding/hex"
	"testing"
)

// Saved PINs and passwords depend on this too. The value is from Argon2's reference library.
func TestTheHashIsArgon2id(t *testing.T) {
	const want = "a14e9164713505985a215268f9137f17b66e4676578547e0e11b643541445bfd"
	if got := hex.EncodeToString(Hash("907153", []byte("sixteen bytes..."))); got != want {
		t.Errorf("got %s", got)
	}
}
