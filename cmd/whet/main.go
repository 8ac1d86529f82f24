// Whet is a compiler for numerical code. Run `whet help` for its commands.
package main

import (
	"os"

	"github.com/whet-compiler/whet/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
