// float: its own functions, double's functions on floats, and a determinant of exact inputs.
#include <math.h>
#include <stdio.h>

static float attenuation(float depth) { return (1.0f - expf(-depth)) / depth; }

static float slack(float span) { return sqrt(span * span + 1) - span; }

static float cross(const float *u, const float *v) { return u[0] * v[1] - u[1] * v[0]; }

int main(void) {
    float light = 0, rope = 0, area = 0;
    for (int i = 1; i <= 50; i++) {
        float u[2] = {30011 + i, 30013 + i}, v[2] = {30012 + i, 30015 + i};
        light += attenuation(1e-6f * i);
        rope += slack(900.3f + 17 * i);
        area += cross(u, v);
    }
    printf("%.9g\n%.9g\n%.9g\n", light, rope, area);
    return 0;
}
