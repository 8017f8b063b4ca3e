// Aromba is the command that an owner types.
package main

import (
	"os"

	"aromba/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
