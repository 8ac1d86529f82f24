package opt

import (
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/ipo"
	"github.com/whet-compiler/whet/internal/opt/latency"
	"github.com/whet-compiler/whet/internal/opt/loop"
	"github.com/whet-compiler/whet/internal/opt/memory"
	"github.com/whet-compiler/whet/internal/opt/nest"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/scalar"
	"github.com/whet-compiler/whet/internal/opt/simplify"
	"github.com/whet-compiler/whet/internal/opt/slp"
	"github.com/whet-compiler/whet/internal/opt/vectorize"
)

// The IR is always in SSA form, so these two passes change nothing in it. The
// last of them says whether Bril is written with set and get.
const (
	ToSSA   = "to-ssa"
	FromSSA = "from-ssa"
)

func keep(*pass.Context, *ir.Func) bool { return false }

var passes = []Pass{
	{Name: ToSSA, Summary: "Write Bril in SSA form, with set and get", Func: keep},
	{Name: FromSSA, Summary: "Write Bril without set and get, and with few copies", Func: keep},
	{Name: "simplify", Summary: "Fold constants and apply algebraic rules", Func: simplify.Func},
	{Name: "squares", Summary: "Turn pow(x, 2) into a product, alike at every level", Func: simplify.Squares, MachineOnly: true},
	{Name: "isconstant", Summary: "Answer __builtin_constant_p, once inlining is over", Func: simplify.IsConstant},
	{Name: "sqrt", Summary: "Compute square roots in line, but for negative numbers", Func: simplify.Sqrt, MachineOnly: true},
	{Name: "cfg", Summary: "Fold branches, and merge and bypass blocks", Func: scalar.CFG},
	{Name: "sccp", Summary: "Propagate constants along the paths that can be taken", Func: scalar.SCCP},
	{Name: "gvn", Summary: "Reuse equal values, and what branches have tested", Func: scalar.GVN},
	{Name: "pre", Summary: "Reuse values that some paths have already computed", Func: scalar.PRE},
	{Name: "lvn", Summary: "Reuse equal values within each block", Func: scalar.LVN},
	{Name: "available", Summary: "Reuse values that every path has already computed", Func: scalar.Available},
	{Name: "busy", Summary: "Hoist values that every path will compute", Func: scalar.Busy},
	{Name: "dce", Summary: "Remove instructions on which no effect depends", Func: scalar.DCE},
	{Name: "thread", Summary: "Jump past branches whose outcome is known", Func: scalar.Thread},
	{Name: "ifconvert", Summary: "Turn cheap branches into selects", Func: scalar.IfConvert},
	{Name: "switchtable", Summary: "Turn switches that choose constants into tables", Func: scalar.SwitchTable},
	{Name: "ranges", Summary: "Bound integers, to make extensions, divisions and comparisons cheaper", Func: scalar.Ranges, MachineOnly: true},
	{Name: "bypass", Summary: "Branch past divisions whose operands are small", Func: scalar.Bypass, MachineOnly: true},
	{Name: "dispatch", Summary: "Switch on the index of a computed goto's table", Func: scalar.Dispatch, MachineOnly: true},
	{Name: "divrem", Summary: "Compute a remainder from the quotient beside it", Func: scalar.DivRem},
	{Name: "fuse", Summary: "Fuse multiplies and adds where the user allows it", Func: scalar.Fuse},
	{Name: "sink", Summary: "Move computations to the colder paths that use them", Func: scalar.Sink},
	{Name: "returns", Summary: "Give each way to a return its own copy", Func: scalar.Returns},
	{Name: "tailrec", Summary: "Turn tail recursion into loops", Func: scalar.TailRec},

	{Name: "sroa", Summary: "Turn local variables and their fields into SSA values", Func: memory.ReplaceScalars},
	{Name: "unpack", Summary: "Carry the fields of small structs apart", Func: memory.Unpack, MachineOnly: true},
	{Name: "loads", Summary: "Replace loads by values that are already known", Func: memory.ForwardLoads},
	{Name: "carry", Summary: "Replace loads by values from the previous iteration too", Func: memory.CarryLoads},
	{Name: "armloads", Summary: "Load once after a branch whose arms only load", Func: memory.MergeArmLoads},
	{Name: "stores", Summary: "Remove writes and allocations that nothing reads", Func: memory.RemoveStores},
	{Name: "fills", Summary: "Merge neighbouring stores of constants", Func: memory.MergeFills, MachineOnly: true},
	{Name: "copies", Summary: "Remove temporaries, and narrow copies and fills", Func: memory.OptimizeCopies, MachineOnly: true},

	{Name: "rotate", Summary: "Move exit tests to the bottom of loops", Func: loop.Rotate},
	{Name: "tallies", Summary: "Move coverage counters out of loop nests, into copies that only count", Func: loop.Tallies, MachineOnly: true},
	{Name: "licm", Summary: "Move invariant code, and memory that can live in a register, out of loops", Func: loop.LICM},
	{Name: "unswitch", Summary: "Move invariant branches out of loops", Func: loop.Unswitch},
	{Name: "indvars", Summary: "Widen and merge counters, compute exit values, and delete idle loops", Func: loop.IndVars},
	{Name: "idioms", Summary: "Turn loops that fill or copy into memset and memcpy", Func: loop.Idioms, MachineOnly: true},
	{Name: "tabulate", Summary: "Replace loops over bits, such as a CRC's, by tables", Func: loop.Tabulate, MachineOnly: true},
	{Name: "unroll", Summary: "Replace short loops by their iterations", Func: loop.Unroll},
	{Name: "nest", Summary: "Interchange, jam, tile and fuse the loops of a nest", Func: nest.Optimize, MachineOnly: true},
	{Name: "pin", Summary: "Load a loop's pointers and bounds once, if its stores do not overlap them", Func: loop.Pin, MachineOnly: true},
	{Name: "split", Summary: "Give the iterations at an array's borders to copies of their loop", Func: loop.Split, MachineOnly: true},
	{Name: "vectorize", Summary: "Run the iterations of inner loops side by side", Func: vectorize.Loops, MachineOnly: true},
	{Name: "slp", Summary: "Pack like operations of straight-line code into vectors", Func: slp.Vectorize, MachineOnly: true},
	{Name: "version", Summary: "Copy loops to keep in registers what memory would carry, if arrays do not overlap", Func: loop.Version, MachineOnly: true},
	{Name: "unrolllate", Summary: "Unroll the short and the tiny loops that were not vectorized", Func: loop.UnrollLate},
	{Name: "strength", Summary: "Give inner loops as few counters as their addresses need", Func: loop.Strength, MachineOnly: true},

	{Name: "search", Summary: "Let loops that look for an element compare many at once", Func: loop.Searches, MachineOnly: true},
	{Name: "predicate", Summary: "Remove branches that follow no pattern from inner loops", Func: latency.Predicate, MachineOnly: true},
	{Name: "branches", Summary: "Branch or prefetch where a loop would wait for a select", Func: latency.Branches, MachineOnly: true},
	{Name: "reciprocals", Summary: "Multiply where a loop divides by an invariant", Func: latency.Reciprocals, MachineOnly: true},
	{Name: "balance", Summary: "Regroup sums so that their latest operand joins last", Func: latency.Balance, MachineOnly: true},
	{Name: "inline", Summary: "Replace calls by their callees' bodies where that pays", Func: ipo.Inline, CalleesFirst: true},
	{Name: "selfinline", Summary: "Inline a few levels of a function's calls of itself", Func: ipo.InlineSelf},
	{Name: "alwaysinline", Summary: "Inline the functions that demand it", Func: ipo.InlineAlways, CalleesFirst: true},
	{Name: "attrs", Summary: "Record what callers may assume of each function", Func: ipo.InferAttrs, CalleesFirst: true},
	{Name: "library", Summary: "Give C and C++ library functions their attributes", Module: ipo.AnnotateLibrary, MachineOnly: true},
	{Name: "globals", Summary: "Find internal variables that are constant, unread or unescaped", Module: ipo.OptimizeGlobals},
	{Name: "arguments", Summary: "Propagate constant arguments, and drop unused ones", Module: ipo.OptimizeArguments},
	{Name: "specialize", Summary: "Copy functions for the constants that calls pass", Module: ipo.Specialize, MachineOnly: true},
	{Name: "dropcopies", Summary: "Drop the bodies that were given only for inlining", Module: ipo.DropCopies},
	{Name: "prune", Summary: "Remove unreachable symbols", Module: ipo.Prune},
}
