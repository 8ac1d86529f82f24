/* Losses that no helper has alone, variables that are assigned twice, and one loss that feeds another. */
#include <math.h>
#include <stdio.h>

static double nats(double odds) { return log(odds); }

/* How much of a sample is left after some time. */
static double survival(double rate, double time) { return exp(-rate * time); }

static double gain(double x) {
    x = 1 + x;
    return log(x);
}

static double swell(double x) {
    double t = exp(x);
    t -= 1;
    return t;
}

int main(void) {
    double information = 0, decayed = 0, gained = 0, chained = 0, nested = 0;
    for (int i = 1; i <= 60; i++) {
        double edge = 1e-12 * i, stored[1];
        information += nats(1 + edge);
        decayed += 1 - survival(edge, 0.5);
        gained += gain(edge);
        stored[0] = swell(edge);
        chained += log(1 + stored[0]);
        nested += log(1 + (1 - cos(edge * 1e6)) * 3);
    }
    printf("%.17g\n%.17g\n%.17g\n%.17g\n%.17g\n", information, decayed, gained, chained, nested);
    return 0;
}
