/* Sums of mixed signs, stencils, waves, residuals and tests of convergence. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 4000 };

static double u[N], laplacian[N], noise[N];

static double uniform(void) { return 2.0 * rand() / RAND_MAX - 1; }

static double cubic(double x) { return x * x * x - 2 * x - 5; }

static double bisect(double low, double high) {
    while (high - low > 1e-14) {
        double middle = (low + high) / 2;
        if (cubic(middle) < 0) low = middle; else high = middle;
    }
    return low;
}

static double newton(double a) {
    double x = a;
    while (fabs(x * x - a) > 1e-14 * a) x -= (x * x - a) / (2 * x);
    printf("residual %g\n", x * x - a);
    return x;
}

int main(void) {
    double total = 0;
    for (int i = 0; i < N; i++) u[i] = sin(2 * M_PI * i / 1000), noise[i] = uniform();
    for (int step = 0; step < 20; step++) {
        for (int i = 1; i < N - 1; i++) laplacian[i] = (u[i - 1] - 2 * u[i] + u[i + 1]) / 1e-6;
        for (int i = 1; i < N - 1; i++) u[i] += 1e-7 * laplacian[i];
    }
    for (int shift = 0; shift < 300; shift++) {
        float dot = 0;
        for (int i = 0; i < N; i++) dot += (float)(noise[i] * noise[(i + shift + 1) % N]);
        total += dot;
    }
    for (int i = 0; i < 200000; i++) {
        double a = uniform(), b = uniform(), c = uniform(), d = uniform(), r = 1.5 + a / 2;
        laplacian[0] = a * d - b * c;
        laplacian[1] = exp(a) - 1.5 * cos(b);
        laplacian[2] = 4 * (pow(r / 1.2, -12) - pow(r / 1.2, -6));
        laplacian[3] = -1 + (i % 21) * 0.1;
        total += laplacian[i % 4];
    }
    printf("%g %g %g\n", total, bisect(2, 3), newton(2) + newton(1e6 + 1));
    return 0;
}
