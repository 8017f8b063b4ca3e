package testbed

// looseRuntime stands in for runc, which cannot work inside the booted root.
const looseRuntime = `#!/bin/sh
for word do
	case $previous in --pid-file) file=$word ;; create | kill) verb=$previous ;; esac
	previous=$word
done
case $verb in
create) : > /run/say; tail -n +1 -f /run/say & printf $! | tee /run/loose.pid > "$file" ;;
kill) kill "$(cat /run/loose.pid)" ;;
esac
`

// StandInForRunc lets Docker run the image shop. A container is then a plain process that says a line whenever
// /run/say has one, and only the newest can be stopped.
func (b *Booted) StandInForRunc() {
	b.t.Helper()
	b.Write("/usr/local/bin/loose", looseRuntime)
	b.Write("/etc/docker/daemon.json", `{"default-runtime": "loose", "runtimes": {"loose": {"path": "/usr/local/bin/loose"}}}`)
	b.Shell("chmod +x /usr/local/bin/loose; systemctl restart docker; tar -C /usr/bin -c busybox | docker import - shop")
}
