// Aromba-cage is the shim through which the Warden starts a confined program.
package main

import (
	"fmt"
	"os"
	"strings"

	"aromba/cage"
)

func main() {
	if err := cage.Shim(strings.Join(os.Args[1:], " ")); err != nil {
		fmt.Fprintln(os.Stderr, "aromba-cage:", err)
		os.Exit(1)
	}
}
