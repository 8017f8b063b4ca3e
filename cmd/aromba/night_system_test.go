//go:build system

package main

import (
	"strconv"
	"strings"
	"testing"

	"aromba/internal/testbed"
)

// fillDisk takes the last block of /disk as root. It writes only to a small filesystem that is mounted there.
const fillDisk = `mountpoint -q /disk; test $(stat -f -c %b /disk) -le 65536
for try in 1 2 3; do
	for size in 1M 4k; do dd if=/dev/zero of=/disk/var/log/shop.log bs=$size count=256 oflag=append conv=notrunc 2>/dev/null || true; done
	sync -f /disk
done
! head -c 4k /dev/zero > /disk/more`

func TestSystemAFullDiskAtNight(t *testing.T) {
	root := testbed.Boot(t, testbed.New(t).Release)
	root.MountDisk("/disk", 256)
	root.Shell(`for folder in /tmp /var/tmp /var/log /var/lib/aromba /etc/aromba; do
	mkdir -p $folder; cp -a --parents $folder /disk; mount --bind /disk$folder $folder
done
for day in $(seq 40 59); do head -c 4M /dev/zero > /var/log/shop.log.$day.gz; touch -d "$day days ago" /var/log/shop.log.$day.gz; done`)
	room := func() (megabytes int) {
		megabytes, err := strconv.Atoi(strings.TrimSpace(root.Shell("df -m --output=avail /var/log /var/lib/aromba/warden/state.json /var/lib/aromba/journal | tail -n +2 | uniq")))
		testbed.Must(t, err)
		return megabytes
	}
	root.Up().Run(tappedPIN+"\n", "aromba", "pin")
	ada := newOwner(t, root)
	ada.hearsNothing()

	if root.Shell(fillDisk); room() != 0 {
		t.Fatal("the disk is not full")
	}
	alert := ada.isAlerted("🔴", "100% full", "/var/log", "rotated-logs")
	testbed.Has(t, ada.fix(alert, "Free the space now, with no Undo", tappedPIN), "It removed 20 files", "Freed now: 84 MB")
	// Some of it is root's alone, and some goes back to Aromba's reserve.
	if room() < 40 {
		t.Errorf("df shows no room:\n%s", root.Shell("df -m /var/log"))
	}
	ada.isRelieved(alert, "disk")
	ada.hearsNothing()
	root.Shell("test -s /var/log/shop.log; aromba log verify")

	ada.livesThroughOtherDiskFaults()
	ada.hearsNothing()
}

func (o *owner) livesThroughOtherDiskFaults() {
	o.root.MountDisk("/data", 16)
	o.root.Unit("till.service", "[Service]\nType=exec\nExecStart=sleep infinity\nStandardOutput=append:/data/till.log\n")
	o.root.Shell("head -c 4M /dev/zero > /data/till.log; systemctl start till; rm /data/till.log")
	alert := o.isAlerted("🟠", "The service till", "4.2 MB of deleted files open")
	o.fix(alert, "Run", "")
	o.isRelieved(alert, "till has let go")

	o.root.Shell("systemctl stop till; mount -o remount,ro /data")
	alert = o.isAlerted("🔴", "/data has become read-only")
	o.root.Shell("mount -o remount,rw /data")
	o.isRelieved(alert, "/data can be written to again")

	// Nothing ever reads this FUSE device, so whatever looks at the mount waits.
	o.root.Shell(`mkdir /srv/nas; test -e /dev/fuse || mknod /dev/fuse c 10 229; exec 3<> /dev/fuse
mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0,allow_other nas:/files /srv/nas
sleep infinity > /dev/null 2>&1 & echo $! > /run/nas.pid`)
	hung := o.isAlerted("🟠", "/srv/nas does not answer")

	// Meanwhile other watchers go on, and so does the one that is held up, for the other disks.
	o.root.Shell("mkdir /data/backups; echo rows > /data/backups/monday.sql; touch -d '30 hours ago' /data/backups/monday.sql; aromba skill set system backups /data/backups")
	alert = o.isAlerted("🟠", "The newest backup in /data/backups is 30 hours old")
	o.root.Shell("echo rows > /data/backups/tuesday.sql")
	o.isRelieved(alert, "in order again")
	o.root.Shell("mkdir /data/many; for name in $(seq $(($(stat -f -c %d /data) * 95 / 100))); do : > /data/many/$name; done")
	alert = o.isAlerted("🟠", "/data holds too many files")
	o.root.Shell("rm -r /data/many")
	o.isRelieved(alert, "/data is no longer running out of room")

	o.root.Shell("umount --lazy --no-canonicalize /srv/nas; kill $(cat /run/nas.pid)")
	o.isRelieved(hung, "/srv/nas is no longer stuck")
}
