package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
	"golang.org/x/mod/semver"

	"aromba/internal/author"
	"aromba/internal/layout"
	"aromba/internal/wire"
	"aromba/manifests"
)

// A studio is a throwaway instance in which an author tries a skill. The skill is installed there
// as any other is, with the studio as its owner.
type studio struct {
	owner
	pin      string
	release  func()
	settings map[string][]string
	// name and version are those of what is installed.
	name, version string
}

func setFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "set", Usage: "give a folder's skill a setting, as `NAME=VALUE`; its secrets come from AROMBA_SECRET_NAME"}
}

func openStudio(ctx context.Context, command *cli.Command) (*studio, error) {
	s := &studio{pin: fmt.Sprintf("%06d", rand.IntN(1e6)), settings: map[string][]string{}}
	for _, setting := range command.StringSlice("set") {
		name, value, ok := strings.Cut(setting, "=")
		if !ok {
			return nil, misusef(command, "write --set like --set log=/var/log/nginx")
		}
		s.settings[name] = append(s.settings[name], value)
	}
	// Root's Warden refuses a folder that another user can change, which sudo may leave in TMPDIR.
	err := s.start(ctx, os.TempDir())
	if err != nil && os.TempDir() != "/tmp" {
		err = s.start(ctx, "/tmp")
	}
	if err != nil {
		return nil, err
	}
	if err := s.furnish(ctx); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *studio) start(ctx context.Context, parent string) error {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp(resolved(parent), "aromba-studio-")
	if err != nil {
		return err
	}
	home := layout.Home(folder)
	s.owner = owner{instanceAt(home, true), &screen{Writer: os.Stderr}}
	// Under root the Worker has a user of its own, who must pass through.
	if err = errors.Join(os.Chmod(folder, 0o711), home.Settle()); err == nil {
		s.release, err = s.hold(context.WithoutCancel(ctx))
	}
	if err != nil {
		os.RemoveAll(folder)
	}
	return err
}

// furnish sets the PIN, and turns the bundled skills off before the Worker spends a core on compiling them.
func (s *studio) furnish(ctx context.Context) error {
	bundled, err := wire.Skills.Send(ctx, s.warden, wire.None{})
	if err != nil {
		return err
	}
	for _, skill := range bundled {
		wire.SwitchSkill.Send(ctx, s.warden, wire.SkillSwitch{Skill: skill.Name}) // one that stays on only costs time
	}
	_, err = wire.SetPIN.Send(ctx, s.warden, wire.NewPIN{PIN: s.pin})
	return err
}

func (s *studio) close() {
	s.release()
	if err := os.RemoveAll(string(s.home)); err != nil {
		note("%s is left over: %v", s.home, err)
	}
}

// install puts a build in the place of the last one.
func (s *studio) install(ctx context.Context, source author.Source, built *author.Built) (err error) {
	files, name, version := built.Files, built.Manifest.Name, built.Manifest.Version
	switch {
	case s.name != name && s.name != "":
		_, err = follow(ctx, s.owner, wire.RemoveSkill, wire.SkillName{Skill: s.name})
		s.name = ""
	case s.name == name && semver.Compare("v"+version, "v"+s.version) < 0:
		// The Warden takes no older version, and removing the newer one would forget its state.
		version = s.version
		files, err = built.Renumber(version)
	}
	if err != nil {
		return err
	}
	archive, err := files.Pack(false)
	if err != nil {
		return err
	}
	card, err := follow(ctx, s.owner, wire.InstallSkill, wire.Install{Package: archive, Source: source.Folder, Wider: true, Draft: true})
	if err == nil && card.Yes() >= 0 {
		answer := wire.Answer{Pick: wire.Pick{Card: card.ID, Choice: card.Yes()}}
		if answer.Ticket, err = wire.TryPIN.Send(ctx, s.warden, wire.Digits{Pick: answer.Pick, Digits: s.pin}); err == nil {
			card, err = follow(ctx, s.owner, wire.AnswerCard, answer)
		}
	}
	if err == nil && card.Failed {
		err = errors.New(card.Text)
	}
	if err == nil {
		s.name, s.version = name, version
	}
	return err
}

// configure gives the installed skill its settings and secrets.
func (s *studio) configure(ctx context.Context, manifest *manifests.Skill) (fault error) {
	for _, name := range slices.Sorted(maps.Keys(s.settings)) {
		values := slices.Clone(s.settings[name])
		for i, value := range values {
			if path, err := filepath.Abs(value); err == nil && value != "" && manifest.Settings[name].Kind == manifests.PathSetting {
				values[i] = path
			}
		}
		_, err := wire.SetSetting.Send(ctx, s.warden, wire.Setting{Skill: s.name, Name: name, Values: values})
		fault = cmp.Or(fault, err)
	}
	for _, name := range slices.Sorted(maps.Keys(manifest.Secrets)) {
		variable := "AROMBA_SECRET_" + strings.ToUpper(name)
		if value := strings.TrimSpace(os.Getenv(variable)); value == "" {
			note("The secret %s has no value; a folder's skill takes it from %s.", name, variable)
		} else if _, err := wire.SetSecret.Send(ctx, s.warden, wire.Secret{Skill: s.name, Name: name, Value: value}); err != nil {
			fault = cmp.Or(fault, fmt.Errorf("%s: %w", variable, err))
		}
	}
	return fault
}
