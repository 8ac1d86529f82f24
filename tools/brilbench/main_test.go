package main

import (
	"testing"
	"time"
)

func TestRow(t *testing.T) {
	for want, times := range map[string][]time.Duration{
		"| a | 30.0 | 20.0 | 1.50 | 3.0 | 10.00 |": {30 * time.Millisecond, 20 * time.Millisecond, 3 * time.Millisecond},
		"| a | fails | 20.0 |  |":                  {cannotRun, 20 * time.Millisecond},
	} {
		if got := row("a", times); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
