package main

import (
	"strconv"
	"strings"
)

// shape is a kind of program that can be made in any size.
type shape struct {
	name string
	// size is the larger of the two that are compiled.
	size     int
	language string
	// In source, the text between « and » is repeated for each I from 1 to the
	// size. H stands for I-1, and R for a number that looks random.
	source string
}

var shapes = []shape{
	{"arithmetic", 12000, "c", `long f(long a, long b, long c) { «a = (a ^ b) * R + c; b += a >> 3;» return a + b; }`},
	{"memory", 8000, "c", `void f(double *p, double *q, int *k) { «p[I] = q[H] * p[H] + q[k[I]];» }`},
	{"locals", 10000, "c", `long f(long v0, long *p) { «long vI = p[I] * vH;» «v0 ^= vI;» return v0; }`},
	{"arrays", 5000, "c", `void g(int *); void f(void) { «{ int a[4] = {I, R}; g(a); }» }`},
	{"structs", 5000, "c", `typedef struct { float x, y; int n; } S; S f(S s0) { «S sI = sH; sI.x += I; s0.y += sI.x;» return s0; }`},
	{"diamonds", 5000, "c", `int g(int); int f(int x, int *p) { «if (p[I] > x) x = g(x + R); else p[H] += x;» return x; }`},
	{"exits", 10000, "c", `int g(int); int f(int x) { «if (g(x + I) == R) goto out; x += I;» x = g(x); out: return x; }`},
	{"conditions", 5000, "c", `int f(int *p) { return p[0] «&& p[I] != R»; }`},
	{"ladder", 5000, "c", `int g(int); int f(int x) { «if (x == R + I * 1000) return g(I);» return 0; }`},
	{"switch", 5000, "c", `int g(int); int f(int x, int y) { switch (x) { «case I * 3: y = g(y + R); break;» } return y; }`},
	{"fallthrough", 5000, "c", `int f(int x, int *p) { int y = 0; switch (x) { «case I: y += p[I] * R;» } return y; }`},
	{"interpreter", 5000, "c", `long g(long); long f(short *pc, long *s, long a, long b) {
		for (;;) switch (*pc++) { «case I: if (a > R) { *s++ = b; a = g(a); } b += s[-1] ^ R; break;» default: return a + b; } }`},
	{"gotos", 3000, "c", `int g(int); int f(int x) { l0: «lI: x = g(x); if (x == R) goto lH; if (x < I) goto l0;» return x; }`},
	{"loops", 1500, "c", `void f(float *a, float *b, int n) { «for (int i = 0; i < n; i++) a[i] += b[i + I] * R;» }`},
	{"nests", 700, "c", `void f(int (*a)[99], int n, int m) { for (int t = 0; t < m; t++) {
		«for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) a[i][j] += a[j][i] ^ R;» } }`},
	{"products", 500, "c", `void f(double (*a)[99], double (*b)[99], double (*c)[99], int n) {
		«for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j] * R;» }`},
	{"sweeps", 1000, "c", `double a[64][64], b[64][64]; void f(int n) { for (int t = 0; t < n; t++) {
		«for (int i = 0; i < 64; i++) for (int j = 0; j < 64; j++) a[j][i] += b[j][i] * R;» } }`},
	{"stores", 20000, "c", `void f(float *restrict p, float *restrict q, float x) { «p[I] = q[I] * x + R;» }`},
	{"sums", 10000, "c", `int f(int *p, int *q, int n) { int s = 0; for (int i = 0; i < n; i += s) { «s += p[i + I] * q[I];» } return s; }`},
	{"searches", 1500, "c", `long f(const char *p, long n) { long s = 0, i; «for (i = 0; i < n && p[i] != (char)R; i++); s += i;» return s; }`},
	{"filters", 1500, "c", `int f(int *p, int *q, int n) { int k = 0; «for (int i = 0; i < n; i++) if (p[i] > R) q[k++] = p[i];» return k; }`},
	{"bisections", 1500, "c", `int f(int *p, int n) { int s = 0;
		«for (int low = 0, high = n; low < high; s++) { int i = (low + high) / 2; if (p[i] < R) low = i + 1; else high = i; }» return s; }`},
	{"recurrences", 1500, "c", `void f(double *a, double *b, int n) { «for (int i = 1; i < n; i++) { a[i] = a[i - 1] * R + b[i]; b[i] = 0; }» }`},
	{"rings", 2000, "c", `int f(int *p, int n, int m) { int k = 0, s = 0; «for (int i = 0; i < n; i++) { k = (k + 1) % m; s += p[k] / R; }» return s; }`},
	{"checksums", 1000, "c", `unsigned f(unsigned char *p, unsigned c) { «c ^= p[I]; for (int k = 0; k < 8; k++) c = c & 1 ? c >> 1 ^ R : c >> 1;» return c; }`},
	{"threaded", 3000, "c", `long f(short *pc, long *s, long a) { static void *to[] = {&&end «, &&lI»};
		goto *to[*pc++]; «lI: a = a * R + s[I]; goto *to[*pc++];» end: return a; }`},
	{"constants", 2000, "c", `«int gI(int *p, int n, int d) { int s = 0; for (int i = 0; i < n; i++) s += p[i] / d + p[s & 7] % d; return s; }»
		int f(int *p, int x) { «x += gI(p, x, R) + g1(p, x, R);» return x; }`},
	{"body", 6000, "c", `void f(int *restrict a, int *restrict b, int n) { for (int i = 0; i < n; i++) { «a[i + I] += b[i + H] * R;» } }`},
	{"inlining", 5000, "c", `static int g(int *p, int x) { return *p > x ? *p = x : x + 1; } int f(int *p, int x) { «x = g(p + I, x);» return x; }`},
	{"chain", 5000, "c", `int g(int); static int f0(int x) { return g(x); } «static int fI(int x) { return fH(x ^ R) + g(I); } int (*pI)(int) = fI;»`},
	{"functions", 5000, "c", `«int vI; int fI(int *p, int n) { int s = vI; while (n-- > 0) s = s * R + p[n]; return vI = s; }»`},
	{"globals", 10000, "c", `«static int vI = R;» int f(int x) { «x += vI; vI = x;» return x; }`},
	{"table", 100000, "c", `struct { int n; const char *s; } table[] = { «{R, "sI"},» };`},
	{"destructors", 3000, "c++", `struct S { S(int); ~S(); int n; }; void f() { «S sI(R);» }`},
	{"handlers", 3000, "c++", `int g(int); int f(int x) { «try { x = g(x); } catch (int e) { x += e * R; }» return x; }`},
}

// generate writes the shape's source in a size.
func (s shape) generate(size int) string {
	var text strings.Builder
	for rest := s.source; rest != ""; {
		var once, repeated string
		once, rest, _ = strings.Cut(rest, "«")
		repeated, rest, _ = strings.Cut(rest, "»")
		text.WriteString(once)
		for i := 1; i <= size && repeated != ""; i++ {
			numbers := strings.NewReplacer("I", strconv.Itoa(i), "H", strconv.Itoa(i-1), "R", strconv.Itoa(3+i*7919%991))
			text.WriteString(numbers.Replace(repeated) + "\n")
		}
	}
	return text.String()
}
