/* Code that wants its rounding errors. */
#include <math.h>
#include <stdio.h>

struct accumulator { float sum, lost; };

static float kahan(int n) {
    float sum = 0, c = 0;
    for (int i = 0; i < n; i++) {
        float y = 0.1f * (i % 7) - c;
        float t = sum + y;
        c = (t - sum) - y;
        sum = t;
    }
    return sum;
}

static void neumaier(struct accumulator *a, float x) {
    float t = a->sum + x;
    if (fabsf(a->sum) >= fabsf(x))
        a->lost += (a->sum - t) + x;
    else
        a->lost += (x - t) + a->sum;
    a->sum = t;
}

static double careful(int n) {
    volatile double sum = 0, c = 0;
    for (int i = 1; i <= n; i++) {
        volatile double y = 1.0 / i - c, t = sum + y;
        c = (t - sum) - y;
        sum = t;
    }
    return sum;
}

static double two_sum_error(double a, double b) {
    double s = a + b, part = s - a;
    return (a - (s - part)) + (b - part);
}

static void split(double a, double *high, double *low) {
    double c = 134217729.0 * a;
    *high = c - (c - a);
    *low = a - *high;
}

static double dekker_error(double a, double b) {
    double ah, al, bh, bl, p = a * b;
    split(a, &ah, &al);
    split(b, &bh, &bl);
    return ((ah * bh - p) + ah * bl + al * bh) + al * bl;
}

static double determinant(double a, double b, double c, double d) {
    double w = b * c;
    return fma(a, d, -w) + fma(-b, c, w);
}

static double nearest(double x) { return (x + 0x1.8p52) - 0x1.8p52; }

static double log_one_plus(double x) {
    double u = 1 + x;
    return u == 1 ? x : log(u) * x / (u - 1);
}

int main(void) {
    struct accumulator a = {0, 0};
    double total = 0;
    for (int i = 0; i < 500000; i++) neumaier(&a, 0.1f);
    for (int i = 1; i < 500; i++) {
        double x = sqrt(i + 0.5), y = 1e-7 / i, q = x / y;
        total += two_sum_error(x, y) + dekker_error(x, y) + nearest(x * 3.3) + log_one_plus(y);
        total += determinant(x, x + y, x - y, x) + fma(-q, y, x);
    }
    printf("%g %g %g %g\n", kahan(1000000), a.sum + a.lost, careful(100000), total);
    return 0;
}
