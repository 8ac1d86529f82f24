module github.com/whet-compiler/whet

go 1.24
