/* One bad input among two million good ones. */
#include <math.h>
#include <stdio.h>

enum { N = 2000000, ODD_ONE = 1234567 };

static double phases[N], gaps[N];

int main(void) {
    for (int i = 0; i < N; i++) phases[i] = 0.5 + i % 1000 * 0.001;
    phases[ODD_ONE] = 3e-7;
    for (int i = 0; i < N; i++) gaps[i] = (1 - cos(phases[i])) / (phases[i] * phases[i]);
    printf("%.17g\n%.17g\n", gaps[ODD_ONE], gaps[7]);
    return 0;
}
