/* A two-dimensional 9/7 wavelet transform by lifting, with thresholding and the way back. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

static const float steps[] = {-1.586134342f, -0.05298011854f, 0.8829110762f, 0.4435068522f};

static void lift(float *x, int n, int first, float weight) {
    for (int i = first; i < n; i += 2) {
        float left = x[i > 0 ? i - 1 : 1], right = x[i + 1 < n ? i + 1 : n - 2];
        x[i] += weight * (left + right);
    }
}

static void transform_line(float *line, int n, int stride, int forward, float *work) {
    if (forward) {
        for (int i = 0; i < n; i++) work[i] = line[i * stride];
        for (int s = 0; s < 4; s++) lift(work, n, 1 - s % 2, steps[s]);
        for (int i = 0; i < n; i++) line[(i / 2 + i % 2 * n / 2) * stride] = work[i];
    } else {
        for (int i = 0; i < n; i++) work[i] = line[(i / 2 + i % 2 * n / 2) * stride];
        for (int s = 3; s >= 0; s--) lift(work, n, 1 - s % 2, -steps[s]);
        for (int i = 0; i < n; i++) line[i * stride] = work[i];
    }
}

static void transform(float *image, int width, int size, int forward, float *work) {
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < size; i++) {
            if (pass == forward) transform_line(image + i, size, width, forward, work);
            else transform_line(image + i * width, size, 1, forward, work);
        }
}

int main(int argc, char **argv) {
    int width = argc > 1 ? atoi(argv[1]) : 400;
    float *image = malloc(sizeof(float) * width * width), *work = malloc(sizeof(float) * width);
    for (int i = 0; i < width * width; i++) image[i] = (float)(i % width + i / width) / width + (float)next_uniform() / 8;
    long kept = 0;
    for (int round = 0; round < 120; round++) {
        for (int level = 0; level < 4; level++) transform(image, width, width >> level, 1, work);
        for (int i = 0; i < width * width; i++) {
            if (fabsf(image[i]) < 0.0002f * round) image[i] = 0;
            else kept++;
        }
        for (int level = 3; level >= 0; level--) transform(image, width, width >> level, 0, work);
    }
    printf("%ld %.9g\n", kept, image[width * width / 3]);
}
