// Aromba is the command that an owner types.
package main

import (
	"os"
	_ "time/tzdata" // for the old names of zones, which Debian 13 and Ubuntu 24.04 lack

	"aromba/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
