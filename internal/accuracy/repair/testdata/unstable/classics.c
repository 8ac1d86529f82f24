/* Textbook cases, among them one that needs a series, under guards and in conditional expressions. */
#include <math.h>
#include <stdio.h>

typedef double real;

static real segment(real angle) { return (angle - sin(angle)) / 2; }

static real half_difference(real x) { return (exp(x) - exp(-x)) / 2; }

static real gap(real n) { return n > 0 ? 1 / n - 1 / (n + 1) : 1; }

static real log_ratio(real n) {
    if (n <= 0) return 0;
    return log(n + 1) - log(n);
}

static real inverse_sinh(real x) { return log(x + sqrt(x * x + 1)); }

static real slope(real x, real h) { return (sin(x + h) - sin(x)) / h; }

static real log_cosh(real x) { return log(cosh(x)); }

int main(void) {
    real totals[8] = {0};
    for (int i = 1; i <= 40; i++) {
        totals[0] += segment(1e-4 * i);
        totals[1] += half_difference(1e-9 * i);
        totals[2] += gap(1e9 * i);
        totals[3] += log_ratio(1e11 * i);
        totals[4] += inverse_sinh(-1e6 * i);
        totals[5] += slope(0.025 * i, 1e-10);
        totals[6] += log_cosh(1e-5 * i);
        totals[7] += log_cosh(800 + i);
    }
    for (int i = 0; i < 8; i++) printf("%.17g\n", totals[i]);
    return 0;
}
