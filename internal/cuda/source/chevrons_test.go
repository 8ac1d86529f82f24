package source_test

import (
	"testing"

	"github.com/whet-compiler/whet/internal/cuda/source"
)

func TestCloseChevronsTouchesOnlyLaunches(t *testing.T) {
	for text, want := range map[string]string{
		"f << < n, 32 >> > (x);":                            "f <<<  n, 32  >>> (x);",
		"f<int> << <n >> 1,\n g(2)>>>(x); h<<<1, 1 >> >();": "f<int> <<< n >> 1,\n g(2)>>>(x); h<<<1, 1  >>>();",
		"friend S &operator<< <A<B<T>> >(S &);":             "friend S &operator<< <A<B<T>> >(S &);",
		`puts("<< <"); A<B<C<int>> >();`:                    `puts("<< <"); A<B<C<int>> >();`,
	} {
		if got, changed := source.CloseChevrons(text); got != want || changed != (want != text) {
			t.Errorf("%q became %q (changed: %v), want %q", text, got, changed, want)
		}
	}
}
