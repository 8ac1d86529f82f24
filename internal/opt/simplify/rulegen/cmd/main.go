// Command cmd writes rules_generated.go. "go generate" runs it in the simplify package.
package main

import (
	"log"
	"os"

	"github.com/whet-compiler/whet/internal/opt/simplify/rulegen"
)

func main() {
	log.SetFlags(0)
	source, err := rulegen.GenerateIn(".")
	if err == nil {
		err = os.WriteFile("rules_generated.go", source, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
