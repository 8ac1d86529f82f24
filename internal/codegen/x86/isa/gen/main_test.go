package main

import (
	"bytes"
	"os"
	"testing"
)

func TestCommittedTablesAreCurrent(t *testing.T) {
	text, err := os.ReadFile("../instructions.txt")
	if err != nil {
		t.Fatal(err)
	}
	want, err := generate(string(text))
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../tables_gen.go")
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got, want) {
		t.Error("tables_gen.go is stale: run go generate")
	}
}
