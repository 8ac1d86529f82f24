/* Runs each kernel, as whet compiled it and as the system's compiler does, on
   the same memory, and prints those that differ. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#define KERNEL(outcome, name, A, B, C, ...) \
    double name(A *, B *, C *, int, int);   \
    static double reference_##name(A *a, B *b, C *c, int n, int k) { __VA_ARGS__; return 0; }
#define APART KERNEL
#include "kernels.c"
#undef KERNEL
#undef APART

enum { ARRAY = 2 * 4000 * 8 };
typedef double Kernel(void *, void *, void *, int, int);
typedef struct { int size, is_float; } Element;

static _Alignas(64) char initial[3 * ARRAY], want[3 * ARRAY], got[3 * ARRAY];

static void fill(char *array, Element e) {
    static u64 state = 1;
    for (int at = 0; at < ARRAY; at += e.size) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        int word = (int)(state >> 32) >> 4;
        double real = word / 1.3e6;
        float single = real;
        memcpy(array + at, !e.is_float ? (void *)&word : e.size == 8 ? (void *)&real : &single, e.size);
    }
}

static int agree(Kernel *compiled, Kernel *reference, const int at[3], int n, int k) {
    memcpy(want, initial, sizeof want);
    memcpy(got, initial, sizeof got);
    errno = 0;
    double x = reference(want + at[0], want + at[1], want + at[2], n, k);
    int error = errno;
    errno = 0;
    double y = compiled(got + at[0], got + at[1], got + at[2], n, k);
    return error == errno && !memcmp(&x, &y, sizeof x) && !memcmp(want, got, sizeof got);
}

static void check(const char *name, Kernel *compiled, Kernel *reference, int apart, const Element e[3]) {
    static const int counts[] = {0, 1, 2, 3, 4, 7, 8, 9, 16, 17, 31, 32, 33, 47, 64, 65, 128, 139, 200, 421};
    static const int shifts[] = {0, 1, -1, 2, -3, 4, 7, -8, 15, 16, -17, 31, 32, -33, 63, 127, -128};
    enum { SHIFTS = sizeof shifts / sizeof *shifts };
    for (int i = 0; i < 3; i++)
        fill(initial + i * ARRAY, e[i]);
    int round = 0;
    for (int c = 0; c < sizeof counts / sizeof *counts; c++)
        for (int s = -3; s < (apart ? 0 : SHIFTS); s++) {
            int at[3] = {ARRAY / 2, ARRAY * 3 / 2, ARRAY * 5 / 2}, k = round++ % 11 - 3, other = 1 + (c + s & 1);
            /* C lets arrays overlap if they have one type, or one holds bytes. */
            if (s >= 0 && (!memcmp(&e[0], &e[other], sizeof *e) || e[0].size == 1))
                at[0] = at[other] + shifts[s] * e[0].size;
            if (!agree(compiled, reference, at, counts[c], k)) {
                printf("%s differs for n = %d, k = %d, offsets %d %d %d\n", name, counts[c], k, at[0], at[1], at[2]);
                return;
            }
        }
}

#define ELEMENT(T) {sizeof(T), (T)0.5 != 0}
#define CHECK(name, apart, A, B, C) \
    check(#name, (Kernel *)name, (Kernel *)reference_##name, apart, (Element[]){ELEMENT(A), ELEMENT(B), ELEMENT(C)});
#define KERNEL(outcome, name, A, B, C, ...) CHECK(name, 0, A, B, C)
#define APART(outcome, name, A, B, C, ...) CHECK(name, 1, A, B, C)

int main(void) {
    setbuf(stdout, NULL);
#include "kernels.c"
}
