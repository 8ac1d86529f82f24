package latency_test

import (
	"testing"

	"github.com/whet-compiler/whet/internal/filetest"
)

func TestFiles(t *testing.T) { filetest.Each(t, filetest.Passes) }
