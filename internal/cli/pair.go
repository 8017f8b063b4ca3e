package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"aromba/internal/layout"
	"aromba/internal/prompt"
	"aromba/internal/wire"
)

func pairCommand() *cli.Command {
	return &cli.Command{
		Name:  "pair",
		Usage: "pair with a Telegram chat; a bot's token or a join key is asked for, or read from standard input",
		Description: example("aromba pair --telegram",
			"aromba pair --relay https://relay.example.com"),
		Flags: []cli.Flag{jsonFlag(),
			&cli.BoolFlag{Name: "telegram", Usage: "use a bot of your own, by a relay on this machine"},
			&cli.StringFlag{Name: "telegram-url", Usage: "the Bot API's `ADDRESS`, if not Telegram's own"},
			&cli.BoolFlag{Name: "take-over", Usage: "remove a webhook that the bot has"},
			&cli.StringFlag{Name: "relay", Usage: "join the relay at `ADDRESS`"},
			&cli.StringFlag{Name: "name", Usage: "the `NAME` that the chat calls this server", DefaultText: "the host's name"},
			&cli.BoolFlag{Name: "off", Usage: "unpair, and forget the bot's token"}},
		Action: func(ctx context.Context, command *cli.Command) error {
			local, remote, off := command.Bool("telegram"), command.IsSet("relay"), command.Bool("off")
			switch {
			case local && remote || off && (local || remote):
				return misusef(command, "give only one of --telegram, --relay and --off")
			case !local && (command.IsSet("telegram-url") || command.Bool("take-over")):
				return misusef(command, "--telegram-url and --take-over go with --telegram")
			case remote && strings.Trim(command.String("relay"), " /") == "":
				return misusef(command, "give the relay's address after --relay")
			case local || remote:
				return pair(ctx, command)
			case command.IsSet("name"):
				return misusef(command, "--name goes with --telegram or --relay")
			case off:
				return withInstance(unpair)(ctx, command)
			}
			return answerTo(wire.Status, showPairing)(ctx, command)
		},
	}
}

func pair(ctx context.Context, command *cli.Command) error {
	instance, err := findInstance(command)
	if err != nil {
		return err
	}
	wasRunning := instance.running()
	if wasRunning || instance.home != layout.Installed {
		release, err := instance.hold(ctx)
		if err != nil {
			return err
		}
		defer release()
	}
	status, err := wire.Status.Send(ctx, instance.warden, wire.None{})
	if err != nil {
		return instance.explain(err)
	}
	o := owner{instance, screenFor(command)}
	if !wasRunning {
		fmt.Fprint(o.screen, banner(instance, status))
	}
	invitation, err := o.join(ctx, command, status.Pairing)
	if err != nil {
		return instance.explain(err)
	}
	if err := o.invite(invitation); err != nil {
		return err
	} else if command.Bool("json") {
		return show(command, invitation, "")
	}
	up := "aromba up"
	if instance.named {
		up += " --home " + plain(string(instance.home))
	}
	if !o.screen.interactive() {
		if !wasRunning {
			fmt.Fprintf(o.screen, "Telegram is answered only while Aromba runs, so start it now: %s\n", up)
		}
		return nil
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	if err := o.awaitOwner(ctx); err != nil || wasRunning || ctx.Err() != nil {
		return instance.explain(err)
	}
	fmt.Fprintf(o.screen, "Telegram is answered only while this or %q runs. Ctrl-C stops it.\n", up)
	held, err := wire.Hold.Open(ctx, instance.warden, wire.None{})
	if err == nil {
		defer context.AfterFunc(ctx, func() { held.Close() })()
		io.Copy(io.Discard, held)
		if ctx.Err() == nil {
			err = errors.New("Aromba has stopped; start it with \"" + up + "\"")
		}
	}
	return err
}

// join has the Warden enrol at a relay. A bot's token goes straight to the relay, past Warden and Worker.
func (o owner) join(ctx context.Context, command *cli.Command, before wire.Pairing) (none wire.Invitation, err error) {
	joining := wire.Joining{URL: strings.TrimRight(strings.TrimSpace(command.String("relay")), "/"), Name: command.String("name")}
	if joining.Name == "" {
		joining.Name, _ = os.Hostname()
	}
	if joining.URL != "" {
		fmt.Fprintln(o.screen, "Whoever holds that relay holds the chat, and any PIN that is tapped there. Join only one that you trust.")
		if joining.JoinKey, err = o.screen.readSecret("Join key (it is not shown; Enter for none): "); err != nil {
			return none, err
		}
		return wire.Pair.Send(ctx, o.warden, joining)
	}

	fmt.Fprint(o.screen, "In Telegram, open https://t.me/BotFather and send it /newbot.\n"+
		"Answer its two questions, and copy the token that it gives you.\n")
	question := "Token (it is not shown): "
	if before.Bot != "" && before.Relay == "" {
		question = fmt.Sprintf("Token (it is not shown; Enter keeps @%s): ", oneLine(before.Bot))
	}
	bot := wire.Bot{URL: command.String("telegram-url"), TakeOver: command.Bool("take-over")}
	if bot.Token, err = o.screen.readSecret(question); err != nil {
		return none, err
	}
	bot.Token += "\n" + prompt.RestOfPaste(int(os.Stdin.Fd()))
	held, err := wire.HoldRelay.Open(ctx, o.warden, wire.None{})
	if err != nil {
		return none, err
	}
	// Waiting lets a failed attempt leave nothing behind.
	defer func() {
		held.(*net.UnixConn).CloseWrite()
		io.Copy(io.Discard, held)
		held.Close()
	}()
	relay := wire.NewClient(o.home.RelayForRoot())
	defer relay.Close()
	asking, stop := context.WithTimeoutCause(ctx, time.Minute, wire.ErrDown)
	defer stop()
	name, err := wire.SetBot.Send(asking, relay, bot)
	if errors.Is(err, wire.ErrDown) {
		return none, errors.New(`the relay did not answer; "aromba log" says if it went down, so look there and try again`)
	} else if err != nil {
		return none, err
	}
	joining.JoinKey = name.JoinKey
	return wire.Pair.Send(ctx, o.warden, joining)
}

func (o owner) invite(invitation wire.Invitation) error {
	bot, code := "https://t.me/"+url.PathEscape(invitation.Bot), url.QueryEscape(invitation.Code)
	fmt.Fprintln(o.screen)
	if err := showQR(o.screen, bot+"?start="+code); err != nil {
		return err
	}
	_, err := fmt.Fprintf(o.screen, "\nScan that, or open this and tap Start:\n  %[1]s?start=%[2]s\n"+
		"For a group, open this instead:\n  %[1]s?startgroup=%[2]s\n"+
		"Or send @%[3]s this:\n  /start %[4]s\nWhoever does so first becomes the owner. The code works once, until %[5]s.\n",
		bot, code, oneLine(invitation.Bot), oneLine(invitation.Code), invitation.Expires.Local().Format("15:04"))
	return err
}

func (o owner) awaitOwner(ctx context.Context) error {
	defer o.screen.working("")
	for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		status, err := wire.Status.Send(context.WithoutCancel(ctx), o.warden, wire.None{})
		switch pairing := status.Pairing; {
		case err != nil:
			return err
		case pairing.Owner != "":
			o.screen.working("")
			o.screen.fromWarden(describePairing(pairing) + "\nIf that is not you, run \"aromba pair --off\".")
			return nil
		case time.Now().After(pairing.Until):
			return errors.New("the code has expired or been withdrawn; run this again for a new one")
		case pairing.Trouble != "":
			o.screen.working(oneLine(pairing.Trouble))
		default:
			o.screen.working("waiting for the code")
		}
	}
	return nil
}

func unpair(ctx context.Context, command *cli.Command, instance *instance) error {
	parting, err := wire.Unpair.Send(ctx, instance.warden, wire.None{})
	if err != nil {
		return err
	}
	text := "Unpaired. Nothing from Telegram is answered, and no bot token is kept here."
	if parting.Untold != "" {
		text += fmt.Sprintf("\nThe relay could not be told (%s), so it may report this server as silent.", parting.Untold)
	}
	return show(command, parting, text)
}

func showPairing(command *cli.Command, status wire.WardenStatus) error {
	return show(command, status.Pairing, describePairing(status.Pairing))
}

func describePairing(pairing wire.Pairing) string {
	by := fmt.Sprintf("@%s, by the relay on this machine", pairing.Bot)
	if pairing.Relay != "" {
		by = fmt.Sprintf("@%s, by the relay at %s", pairing.Bot, pairing.Relay)
	}
	var text string
	switch {
	case pairing == wire.Pairing{}:
		return `Not paired. "aromba pair --telegram" pairs with a Telegram chat.`
	case pairing.Owner == "" && time.Now().After(pairing.Until):
		return `Not paired: the code expired. "aromba pair" with --telegram or --relay gives a new one.`
	case pairing.Owner == "":
		text = fmt.Sprintf("Waiting until %s for the code to be sent to %s.", pairing.Until.Local().Format("15:04"), by)
	case pairing.Group == "":
		text = fmt.Sprintf("Paired with %s as %s, through %s.", pairing.Owner, pairing.Server, by)
	default:
		text = fmt.Sprintf("Paired with %s as %s in the group %q (approvers named: %d), through %s.",
			pairing.Owner, pairing.Server, pairing.Group, pairing.Approvers, by)
	}
	if pairing.Trouble != "" {
		text += "\nTrouble: " + oneLine(pairing.Trouble) + "."
	}
	return text
}
