// Package accuracytest holds what the tests of the accuracy packages share.
package accuracytest

import (
	"testing"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/ieee"
	"github.com/whet-compiler/whet/internal/accuracy/native"
	"github.com/whet-compiler/whet/internal/fpcore"
)

// Problem reads a formula, in infix or FPCore, with an optional precondition.
func Problem(t testing.TB, formula, pre string) *expr.Problem {
	t.Helper()
	core := fpcore.ReadInfix("formula", formula)
	if fpcore.IsFPCore(formula) {
		core = fpcore.Read("formula", formula)[0]
	}
	if pre != "" {
		if err := core.Require("pre", pre); err != nil {
			t.Fatal(err)
		}
	}
	problem, err := core.Problem()
	if err != nil {
		t.Fatal(err)
	}
	return &problem.Problem
}

// Pair reads two formulas into one graph.
func Pair(t testing.TB, first, second string) (a, b *expr.Node, variables []string) {
	t.Helper()
	problem := Problem(t, "atan2("+first+", "+second+")", "")
	return problem.Body.Args[0], problem.Body.Args[1], problem.Variables
}

// MPFR loads the library.
func MPFR(t testing.TB) *native.MPFR {
	t.Helper()
	mpfr, err := native.LoadMPFR()
	if err != nil {
		t.Fatal(err)
	}
	return mpfr
}

// Evaluator returns one for some points.
func Evaluator(t testing.TB, format expr.Format, points ...[]float64) *ieee.Evaluator {
	t.Helper()
	arithmetic, err := ieee.New(format)
	if err != nil {
		t.Fatal(err)
	}
	return arithmetic.On(points)
}
