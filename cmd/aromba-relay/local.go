package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strconv"

	"aromba/internal/layout"
	"aromba/internal/relay"
	"aromba/internal/resident"
	"aromba/internal/tether"
	"aromba/internal/wire"
)

// local is how the Warden starts the relay. The arguments are its home and the uid that it answers.
// Its tether brings a socket for that user's requests, and one for links.
func local(arguments []string) error {
	if os.Geteuid() == 0 {
		return errors.New("the relay reads what strangers send, so it never runs as root; start it with \"aromba pair --telegram\"")
	}
	end, err := tether.Take()
	if err != nil || len(arguments) != 2 {
		return errors.New("the local relay is started by the Warden; run \"aromba pair --telegram\"")
	}
	root, err := strconv.Atoi(arguments[1])
	if err != nil {
		return err
	}
	home := layout.Home(arguments[0])
	running, err := relay.Open(relay.Options{
		Database: home.RelayDatabase(), BotFile: home.BotFile(), KeyFile: home.JoinKeyFile(), Local: true, Rest: resident.Shrink,
	})
	if err != nil {
		return err
	}
	requests, links := end.Sockets[0], end.Sockets[1]
	go wire.Door{Listener: requests, UID: root, Serve: func(conn wire.Conn) { answerRoot(end.Life, running, home, conn) }}.Open(end.Life)
	end.Ready(running.Probe)
	return running.Run(end.Life, links)
}

func answerRoot(ctx context.Context, running *relay.Relay, home layout.Home, conn wire.Conn) {
	for {
		envelope, arguments, err := conn.ReceiveRequest(wire.MaxRequest)
		if err != nil {
			return
		}
		var given wire.Bot
		var name wire.BotName
		if envelope.Name != string(wire.SetBot) {
			err = wire.Errorf(wire.Invalid, "there is no request named %.40q", envelope.Name)
		} else if err = wire.Decode(arguments, &given); err == nil {
			name, err = running.SetBot(ctx, given)
		}
		if err == nil {
			name.JoinKey, err = relay.NewKey(home.JoinKeyFile())
		}
		data, _ := json.Marshal(name)
		conn.SendReply(wire.Reply{Data: data, Error: wire.AsError(err)})
	}
}
