package policy

import (
	"fmt"
	"path"
	"strings"
)

// keptServices are those that an action may not reach, by name without ".service" or an instance.
var keptServices = []struct {
	verbs, reason, names string
}{
	{
		"*", "it takes the server down, or opens a rescue shell",
		`reboot halt poweroff kexec kexec-load single sendsigs killprocs rescue emergency debug-shell breakpoint-* initrd-*
		systemd-*reboot systemd-halt systemd-poweroff systemd-kexec systemd-exit systemd-suspend* systemd-hibernate*
		systemd-hybrid-sleep systemd-factory-reset* systemd-storagetm system-update-cleanup *-offline-update`,
	},
	{"*", "it is the bus that the other services talk over", "dbus dbus-broker dbus-daemon messagebus"},
	{"*", `it is part of a hosted app, which "aromba app" restarts, stops and starts with its health checks`, "aromba-app-*"},
	{"*", "it is Aromba itself", "aromba aromba-*"},
	{"stop", "you could no longer log in by SSH", "ssh sshd dropbear tinysshd systemd-user-sessions"},
	{
		"stop", "the server could drop off the network",
		`networking network ifup ifupdown* networkmanager network-manager systemd-networkd systemd-resolved connman
		dhcpcd dhclient wpa_supplicant iwd openvswitch-switch ovs-vswitchd ovsdb-server
		tailscaled wg-quick openvpn openvpn-* zerotier-one`,
	},
	{"stop", flushesFirewall, "ufw nftables firewalld iptables ip6tables netfilter-persistent"},
}

// otherUnits are the endings that systemctl does not take for part of a service's name.
const otherUnits = ".target .socket .timer .path .mount .automount .swap .device .slice .scope"

// JudgeService returns the full name of a service, unless the verb may not reach it.
func JudgeService(verb, name string) (unit string, err error) {
	if matchesField(otherUnits, path.Ext(name)) {
		return "", fmt.Errorf("%s is not a service, and an action reaches no other kind of unit", quote(name))
	}
	name = strings.TrimSuffix(name, ".service")
	template, _, _ := strings.Cut(name, "@")
	if strings.HasSuffix(name, "@") {
		return "", fmt.Errorf("%s is a template; name one of its instances", quote(name))
	}
	for _, kept := range keptServices {
		if match(kept.verbs, verb) && matchesField(kept.names, template) {
			return "", fmt.Errorf("no action may %s %s.service: %s", verb, name, kept.reason)
		}
	}
	return name + ".service", nil
}
