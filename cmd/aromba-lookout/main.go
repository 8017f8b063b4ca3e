// Aromba-lookout tells the Warden, whose process id is its first argument, who opens a decoy. The second
// argument is the number of decoys, which it is given as handles, since anyone can read arguments.
package main

import (
	"fmt"
	"os"
	"strings"

	"aromba/warden/decoys/lookout"
)

func main() {
	var warden, handles int
	if _, err := fmt.Sscan(strings.Join(os.Args[1:], " "), &warden, &handles); err != nil {
		fmt.Fprintln(os.Stderr, "aromba-lookout: this program is started by the Warden, not by hand")
		os.Exit(2)
	}
	if err := lookout.Keep(warden, handles); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}
