package survey

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"aromba/cage"
	"aromba/internal/testbed"
	"aromba/internal/testbed/corpus"
)

func TestOnlyARepositoryWithChangesIsFound(t *testing.T) {
	testbed.NeedRoot(t)
	release, err := testbed.Built()
	if testbed.Must(t, err); !cage.HasBubblewrap() {
		corpus.Lacks(t, "this test needs bubblewrap")
	}
	m := newTree(t, "/srv/ /home/ann/ /var/broken/.git/HEAD")
	m.Release = release
	shell := exec.Command("sh", "-euc", `cd srv; git init -q clean; cd clean
echo a > page; echo a > token.go; echo built > .gitignore; git add .; git -c user.name=a -c user.email=a@example.com commit -qm first; touch built; cd ..
for copy in edited staged new hostile baited ../home/ann/private; do cp -r clean $copy; done
echo b >> edited/page; echo b >> staged/page; git -C staged add page; touch new/draft baited/server.key
echo b >> ../home/ann/private/page; chown -R 4242 ../home/ann; chmod -R go= ../home/ann
cd hostile; echo '* filter=x' > .git/info/attributes; git config core.fsmonitor "touch $0/ran"; git config filter.x.clean "touch $0/ran; cat"`, m.Top)
	shell.Dir = m.Top
	if said, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	m.Decoys = []string{m.path("/srv/baited/server.key")}
	gaps := strings.Join(m.finds("/srv/edited /srv/staged /srv/new /home/ann/private").Gaps, "\n")
	testbed.Has(t, gaps, "could not check", "/srv/baited", "/var/broken")
	testbed.HasNot(t, gaps, "/srv/clean")
	if _, err := os.Stat(m.path("/ran")); err == nil {
		t.Error("a command from a repository's config has changed the machine")
	}
}
