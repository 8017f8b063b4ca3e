package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/urfave/cli/v3"

	"aromba/internal/wire"
	"aromba/manifests"
	"aromba/warden/apps"
)

const manifestArgument = "[FILE | FOLDER | NAME]"

func appCheckCommand() *cli.Command {
	return &cli.Command{
		Name:        "check",
		Usage:       "judge a manifest as the Warden would, by default ./app.toml; it needs no running Aromba",
		ArgsUsage:   manifestArgument,
		Description: example("aromba app check /srv/shop/app.toml"),
		Action: func(_ context.Context, command *cli.Command) error {
			instance, err := findInstance(command)
			if err != nil {
				return err
			}
			manifest, err := manifestArgumentOf(command, instance.home)
			notes := ""
			if err == nil {
				err = manifest.blame(checkApp(manifest.app, func(path string) { notes += "\nThere is no " + path + " here, which applying it needs." }))
			}
			if err != nil {
				return err
			}
			return say(fmt.Sprintf("The manifest of %s is good.%s", manifest.app.Name, notes))
		},
	}
}

// checkApp judges a manifest as if root applied it. Only root can see the apps that are applied.
func checkApp(app manifests.App, absent func(path string)) error {
	applied, err := apps.ReadApplied()
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return apps.Check(app, apps.Surroundings{Applied: applied, AtTerminal: true, Absent: absent})
}

func appPlanCommand() *cli.Command {
	return &cli.Command{
		Name:        "plan",
		Usage:       "show what applying a manifest would change in units and nginx files",
		ArgsUsage:   manifestArgument,
		Description: example("aromba app plan /srv/shop"),
		Flags:       []cli.Flag{jsonFlag()},
		Action:      withInstance(planApp),
	}
}

func planApp(ctx context.Context, command *cli.Command, instance *instance) error {
	manifest, err := manifestArgumentOf(command, instance.home)
	if err != nil {
		return err
	}
	plan, err := manifest.plan(ctx, instance)
	if err != nil {
		return err
	}
	return show(command, plan, strings.TrimLeft(plan.Difference+"\n", "\n")+strings.Join(plan.Effects, "\n"))
}

func (m appManifest) plan(ctx context.Context, instance *instance) (plan wire.AppPlan, err error) {
	err = m.share(ctx, instance, false, func(ctx context.Context) (err error) {
		if plan, err = wire.PlanApp.Send(ctx, instance.warden, wire.AppName{Name: m.app.Name}); err == nil && plan.Digest != m.digest() {
			return fmt.Errorf("the manifest of %s was replaced meanwhile, as by the dashboard; try again", m.app.Name)
		}
		return err
	})
	return plan, err
}

func applyFlags() []cli.Flag {
	return []cli.Flag{addPackagesFlag(), &cli.BoolFlag{Name: "no-cert", Usage: "do not go on to get a certificate"}}
}

func appApplyCommand() *cli.Command {
	return &cli.Command{
		Name:        "apply",
		Usage:       "serve an app as its manifest says, by default ./app.toml, and get it a certificate; a failure puts back what was there",
		ArgsUsage:   manifestArgument,
		Description: example("aromba app apply /srv/shop"),
		Flags:       applyFlags(),
		Action: withInstance(func(ctx context.Context, command *cli.Command, instance *instance) error {
			manifest, err := manifestArgumentOf(command, instance.home)
			if err != nil {
				return err
			}
			return manifest.apply(ctx, command, instance, wire.ApplyApp, "")
		}),
	}
}

func appDeployCommand() *cli.Command {
	return &cli.Command{
		Name:        "deploy",
		Usage:       "fetch and build a branch, tag or commit of an app's source, and switch to it once it is healthy",
		ArgsUsage:   "NAME [REF]",
		Description: example("aromba app deploy shop v1.2"),
		Flags:       applyFlags(),
		Action: withApp(2, func(ctx context.Context, command *cli.Command, instance *instance, app wire.AppName) error {
			manifest, err := sharedManifest(instance.home, app.Name)
			if err != nil {
				return err
			}
			return manifest.apply(ctx, command, instance, wire.DeployApp, command.Args().Get(1))
		}),
	}
}

func (m appManifest) apply(ctx context.Context, command *cli.Command, instance *instance,
	request wire.Request[wire.AppChange, wire.AppStep], ref string) error {
	if err := cmp.Or(m.checkAuthor(instance.home), m.checkInPlace(ctx, instance)); err != nil {
		return err
	}
	var needed []string
	if len(m.app.Domains) > 0 {
		needed = append(needed, "nginx")
	}
	if m.app.Source != "" {
		needed = append(needed, "git")
	}
	if len(lackedBy(instance, needed...)) > 0 {
		// Nothing is installed for a manifest that would then be refused.
		if _, err := m.plan(ctx, instance); err != nil {
			return err
		} else if err := offerPackages(ctx, command, instance, needed...); err != nil {
			return err
		}
	}
	err := m.share(ctx, instance, true, func(ctx context.Context) error {
		return changeApp(ctx, instance, request, wire.AppChange{Name: m.app.Name, Digest: m.digest(), Ref: ref})
	})
	if err != nil || command.Bool("no-cert") {
		return err
	}
	name := wire.AppName{Name: m.app.Name}
	app, err := wire.ShowApp.Send(ctx, instance.warden, name)
	// Whoever has left the certificate out need not say so at each deploy.
	if err == nil && len(app.Domains) > 0 && app.Certified.IsZero() && (request == wire.ApplyApp || app.Back == 0) {
		err = certifyApp(ctx, command, instance, name)
	}
	if err != nil {
		fmt.Printf("There is no certificate yet. %s\nOnce that is seen to, \"aromba app cert %s\" turns HTTPS on.\n",
			plain(wire.Sentence(err.Error())), name.Name)
	}
	return nil
}

func appCertCommand() *cli.Command {
	return &cli.Command{
		Name:        "cert",
		Usage:       "get a certificate for an app's domains with certbot, which then renews it, and serve HTTPS",
		ArgsUsage:   "NAME",
		Description: example("aromba app cert shop"),
		Flags:       []cli.Flag{addPackagesFlag()},
		Action: withApp(1, func(ctx context.Context, command *cli.Command, instance *instance, app wire.AppName) error {
			if _, err := wire.ShowApp.Send(ctx, instance.warden, app); err != nil {
				return err
			}
			return certifyApp(ctx, command, instance, app)
		}),
	}
}

func certifyApp(ctx context.Context, command *cli.Command, instance *instance, app wire.AppName) error {
	if err := offerPackages(ctx, command, instance, "certbot"); err != nil {
		return err
	}
	return changeApp(ctx, instance, wire.CertifyApp, app)
}
