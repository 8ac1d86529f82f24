/* Long sums in a local, a member, array elements and a global. There is no <math.h>. */
#include <stdio.h>

struct meter { float energy; long ticks; };

static float odometer;

static void drive(float distance) { odometer += distance; }

static double elapsed(double step, double limit) {
    double time = 0;
    for (long i = 0; i < 3000000; i++) {
        time = time + step;
        if (i >= limit) return time;
    }
    return time;
}

static void note(const struct meter *m) { if (m->ticks < 0) puts("overflow"); }

static void measure(struct meter *m, int n) {
    for (int i = 0; i < n; i++) {
        m->energy += 0.3f;
        m->ticks++;
        note(m);
        m->energy += 0.3f;
    }
}

int main(void) {
    struct meter m = {0, 0};
    float bins[4] = {0};
    for (int trip = 0; trip < 2; trip++) {
        odometer = 0;
        for (int i = 0; i < (trip ? 100000 : 400000); i++) drive(trip ? 1e-6f : 0.7f);
    }
    for (int i = 0; i < 800000; i++) {
        bins[i % 4] += 0.1f;
    }
    measure(&m, 250000);
    printf("%.17g\n%.9g\n%.9g\n%.9g\n", elapsed(0.1, 1999999), m.energy, bins[3], odometer);
    return 0;
}
