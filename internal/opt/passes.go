package opt

import "github.com/whet-compiler/whet/internal/opt/memory"

var passes = []Pass{
	{Name: "sroa", Summary: "Turn local variables and their fields into SSA values", Func: memory.ReplaceScalars},
}
