package hosting

import (
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"aromba/internal/redact"
	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/apps"
)

const (
	maxSecrets = 200
	maxSecret  = 32 << 10
	// maxSecretBytes is for all of an app's together.
	maxSecretBytes = 256 << 10
	maxFormer      = 20
)

type secret struct {
	Value string `json:"value"`
	// AtTerminal is set if root gave it. No other reaches an app that runs as root or another user.
	AtTerminal bool `json:"at_terminal,omitempty"`
	// IsSetting marks such a value as "production" from an adopted unit's env file, which is not redacted.
	IsSetting bool `json:"is_setting,omitempty"`
}

// SetSecret saves or removes a secret, and restarts the app if it is running.
func (h *Host) SetSecret(job Job, ask wire.AppSecretWish) (wire.AppStep, error) {
	// Whoever mixes the two up has put a value here, so it is repeated only once it looks like a name.
	if err := manifests.CheckVariable(ask.Key, false); err != nil {
		return wire.AppStep{}, wire.Errorf(wire.Invalid, "%s", strings.ReplaceAll(err.Error(), ask.Key+"=", ""))
	}
	what, said := "set "+ask.Key, ask.Key+" is saved."
	if ask.Remove {
		what, said = "unset "+ask.Key, ask.Key+" is removed."
	}
	return h.do(job, ask.Name, what, func(w *work) (string, error) {
		if err := w.saveSecret(ask); err != nil {
			return "", err
		}
		if w.Current.Number == 0 {
			w.note("No app named %s is applied yet.", w.name)
		}
		if w.Current.Number == 0 || w.Current.Stopped || len(w.Current.App.Processes) == 0 {
			return said + " It holds from the next start of " + w.name + ".", nil
		}
		running, err := w.bringIn(w.Current, false)
		if err != nil {
			return "", wire.Errorf(wire.Failed, "%s, but %v", strings.TrimSuffix(said, "."), err)
		}
		return said + " " + running, nil
	})
}

func (w *work) saveSecret(ask wire.AppSecretWish) error {
	if _, _, err := w.readManifest(w.name); w.name == manifests.Dashboard || err != nil && !w.AtTerminal && w.Current.Number == 0 {
		return errNotApplied(w.name)
	}
	if _, has := w.Secrets[ask.Key]; ask.Remove && !has {
		return wire.Errorf(wire.Missing, `%s has no secret %s; "aromba app secret %[1]s" lists its secrets`, w.name, ask.Key)
	}
	secrets := map[string]secret{}
	maps.Copy(secrets, w.Secrets)
	secrets[ask.Key] = (secret{Value: ask.Value, AtTerminal: w.AtTerminal})
	if ask.Remove {
		delete(secrets, ask.Key)
	} else if err := manifests.CheckVariable(ask.Key, w.Current.App.User == "root"); err != nil {
		return wire.Errorf(wire.Invalid, "%v", err)
	} else if ask.Value == "" || !utf8.ValidString(ask.Value) || strings.ContainsAny(ask.Value, "\x00\ufeff") {
		return wire.Errorf(wire.Invalid, "a secret is text, and not empty; encode any other as Base64")
	}
	if err := checkRoom(secrets); err != nil {
		return err
	}
	w.replaceSecrets(secrets, w.FileSecrets)
	defer w.SecretsChanged()
	return w.save()
}

func checkRoom(secrets map[string]secret) error {
	total, longest := 0, 0
	for _, secret := range secrets {
		total, longest = total+len(secret.Value), max(longest, len(secret.Value))
	}
	if longest > maxSecret || len(secrets) > maxSecrets || total > maxSecretBytes {
		return wire.Errorf(wire.Limit, "an app has up to %d secrets of %d KiB each and %d KiB in all; keep larger ones in a file in its home", maxSecrets, maxSecret>>10, maxSecretBytes>>10)
	}
	return nil
}

func (r *record) replaceSecrets(secrets map[string]secret, inFile []string) {
	before := r.secretValues()
	r.Secrets, r.FileSecrets, r.Former = secrets, inFile, nil
	now := r.secretValues()
	gone := slices.DeleteFunc(before, func(value string) bool { return slices.Contains(now, value) })
	r.Former = gone[max(0, len(gone)-maxFormer):]
}

func (r *record) forgetSecrets() {
	if len(r.secretValues()) > 0 {
		r.Forgotten = time.Now()
	}
	r.Secrets, r.FileSecrets, r.Former = nil, nil, nil
}

// variables returns what goes into a version's env file: its env_file, and its secrets over that.
func (h *Host) variables(v apps.Version, secrets map[string]secret) (all map[string]string, secretInFile []string, err error) {
	fromFile, err := apps.ReadEnvFile(v.App, h.around(v))
	if err != nil {
		return nil, nil, wire.Errorf(wire.Refused, "%s.toml: %v", v.App.Name, err)
	}
	all = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(fromFile)) {
		// Such a file also holds plain settings, and to redact "production" everywhere would help nobody.
		if _, count := redact.New().String(name + "=" + fromFile[name]); count > 0 {
			secretInFile = append(secretInFile, fromFile[name])
		}
		all[name] = fromFile[name]
	}
	for name, secret := range secrets {
		if v.App.HasOwnUser() || secret.AtTerminal && manifests.CheckVariable(name, v.App.User == "root") == nil {
			all[name] = secret.Value
		}
	}
	delete(all, "PORT")
	return all, secretInFile, nil
}

// environment returns the text of a version's env file, once its values are known to redaction.
func (w *work) environment(v apps.Version) (string, error) {
	all, secretInFile, err := w.variables(v, w.Secrets)
	if err == nil && !slices.Equal(secretInFile, w.FileSecrets) {
		w.replaceSecrets(w.Secrets, secretInFile)
		err = w.save()
		w.SecretsChanged()
	}
	return apps.EnvText(all), err
}

// redactor knows every secret of one app.
func (r record) redactor() *redact.Redactor { return redact.New(r.secretValues()...) }

// secretValues begins with the oldest.
func (r record) secretValues() []string {
	values := slices.Concat(r.Former, r.FileSecrets)
	for _, secret := range r.Secrets {
		if !secret.IsSetting {
			values = append(values, secret.Value)
		}
	}
	return values
}

// Hidden returns the values that nothing at all may show. An everyday word is kept only from the
// app's own log, unless root gave it: the dashboard could otherwise blank any word of the journal.
func (h *Host) Hidden() (values []string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, record := range h.records {
		values = append(values, slices.DeleteFunc(slices.Concat(record.Former, record.FileSecrets), isEveryday)...)
		for _, secret := range record.Secrets {
			if !secret.IsSetting && (secret.AtTerminal || !isEveryday(secret.Value)) {
				values = append(values, secret.Value)
			}
		}
	}
	return values
}

func isEveryday(value string) bool {
	return len(value) < 8 || len(value) < 16 && !(strings.ContainsFunc(value, unicode.IsDigit) && strings.ContainsFunc(value, unicode.IsLetter))
}
