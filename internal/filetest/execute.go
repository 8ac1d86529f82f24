package filetest

import "github.com/whet-compiler/whet/internal/ir"

// Execute checks that the file says how to run its modules.
func (c *Case) Execute(...*ir.Module) {
	c.Helper()
	if _, ok := c.Section("driver.c"); !ok && len(c.Lines("run")) == 0 {
		c.Fatal(`the file has neither "run:" lines nor a driver.c section`)
	}
}
