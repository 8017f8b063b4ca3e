package manifests

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Secret is added by the Warden to the skill's requests to one host.
type Secret struct {
	// Host is spelt as in the permissions' hosts, or is the name of a url setting.
	Host   string `toml:"host"`
	Header string `toml:"header"`
	Format string `toml:"format"`
}

var (
	headerPattern = LazyPattern(`^[A-Za-z][A-Za-z0-9-]{0,63}$`)
	// These route or frame a request, or have its answer cut or encoded where redaction cannot see.
	transportHeader = LazyPattern(`(?i)^(host|(.*-)?range|.*-encoding|content-length|connection|keep-alive|te|trailer|upgrade|expect|http2-settings|proxy-.*)$`)
)

// SecretPlace says where one of the skill's secrets is sent.
func (s *Skill) SecretPlace(name string) string {
	host := s.Secrets[name].Host
	if s.Settings[host].Kind == URLSetting {
		return fmt.Sprintf("the address that you save as its setting %q", host)
	}
	return hostInWords(Endpoint(host))
}

func (s *Skill) checkSecret(secret *Secret) (key string, err error) {
	secret.Host = strings.ToLower(strings.TrimSpace(secret.Host))
	host, _ := cleanHost(secret.Host)
	isHost, isSetting := slices.Contains(s.Permissions.Hosts, host), s.Settings[secret.Host].Kind == URLSetting
	switch {
	case !isHost && !isSetting:
		return "host", fmt.Errorf("%.80q is neither in permissions.hosts nor the name of a url setting; add it there", secret.Host)
	case isHost && s.Settings[host].Kind == URLSetting:
		return "host", fmt.Errorf("%q is both a host and the name of a url setting; rename the setting", host)
	case !headerPattern().MatchString(secret.Header):
		return "header", fmt.Errorf(`%.80q is not the name of a header; write it like "Authorization"`, secret.Header)
	case transportHeader().MatchString(secret.Header):
		return "header", fmt.Errorf(`%s changes how a request travels, so it cannot carry a secret; use one like "Authorization"`, secret.Header)
	case secret.Format != "" && (strings.Count(secret.Format, "{}") != 1 || len(secret.Format) > maxPhrase || !IsLine(secret.Format)):
		return "format", errors.New(`write it as one line of up to 200 bytes with {} in it once, like "Bearer {}"`)
	case isHost:
		secret.Host = host
	}
	return "", nil
}
