// Aromba-cage is the shim through which the Warden starts a confined program.
package main

import (
	"fmt"
	"os"

	"aromba/cage"
)

func main() {
	if err := cage.Shim(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "aromba-cage:", err)
		os.Exit(1)
	}
}
