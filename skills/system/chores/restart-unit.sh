#!/bin/sh
# name: restart-unit
# summary: Restarts a service, and clears its failure if it has failed
# risk: Whatever uses it is interrupted, and it stays down if its settings are broken
# safety: red
# verb: restart
# author: aromba
# touches: none
# network: no
# param: unit text
# asks: systemctl list-units --all --type=service --plain --no-legend
# does: systemctl reset-failed {unit}
# does: systemctl restart {unit}
# takes: a few seconds
set -eu

[ -s "$AROMBA_ASKS/1" ] || exit 0

# systemd will not start a service that has failed too often until that is cleared.
while read -r name _ state _; do
	if [ "$name" = "${AROMBA_UNIT%.service}.service" ]; then
		printf 'The state of %s beforehand: %s.\n' "$name" "$state"
		[ "$state" != failed ] || printf 'do=systemctl reset-failed %s\n' "$AROMBA_UNIT"
	fi
done <"$AROMBA_ASKS/1"
printf 'do=systemctl restart %s\n' "$AROMBA_UNIT"
