package files

import (
	"bytes"
	"encoding/pem"
	"io"
	"strings"

	"aromba/warden/policy"
)

// maxBundle is several times the size of a whole store of certificate authorities.
const maxBundle = 1 << 20

// onlyCertificates reports whether a file is named like a secret only because it ends in .pem,
// and holds certificates and nothing else.
func (v View) onlyCertificates(name string, h *handle) bool {
	if suspect := strings.HasSuffix(name, ".pem") || strings.HasSuffix(h.path, ".pem"); !suspect || !isFile(&h.stat) || h.stat.Size > maxBundle {
		return false
	}
	for _, place := range []string{name, h.path} {
		if v.Policy.Path(place, true) != policy.Open || v.Policy.Path(strings.TrimSuffix(place, ".pem"), false) != policy.Open {
			return false
		}
	}
	file, err := h.reopen()
	if err != nil {
		return false
	}
	defer file.Close()
	rest, err := io.ReadAll(io.LimitReader(file, maxBundle))
	blocks := 0
	for rest = bytes.TrimSpace(rest); err == nil && bytes.HasPrefix(rest, []byte("-----BEGIN CERTIFICATE-----")); blocks++ {
		block, after := pem.Decode(rest)
		// Decode passes over a block that it cannot read, so make sure that it took just one.
		if block == nil || len(block.Headers) > 0 || bytes.Count(rest[:len(rest)-len(after)], []byte("-----BEGIN")) != 1 {
			return false
		}
		rest = bytes.TrimSpace(after)
	}
	return blocks > 0 && len(rest) == 0
}
