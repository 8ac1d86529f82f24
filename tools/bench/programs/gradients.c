/* Conjugate gradients on a sparse matrix, preconditioned by a symmetric Gauss-Seidel sweep. */
#include <stdio.h>
#include <stdlib.h>

#include "random.h"

typedef struct {
    int rows, *start, *diagonal, *column;
    double *value;
} Matrix;

static Matrix laplacian(int side) {
    int n = side * side * side, count = 0;
    Matrix m = {n, malloc(4 * (n + 1)), malloc(4 * n), malloc(4 * 27 * n), malloc(8 * 27 * n)};
    for (int row = 0; row < n; row++) {
        m.start[row] = count;
        for (int neighbour = 0; neighbour < 27; neighbour++) {
            int x = row % side + neighbour % 3 - 1, y = row / side % side + neighbour / 3 % 3 - 1, z = row / side / side + neighbour / 9 - 1;
            if (x < 0 || y < 0 || z < 0 || x >= side || y >= side || z >= side) continue;
            if (neighbour == 13) m.diagonal[row] = count;
            m.column[count] = (z * side + y) * side + x;
            m.value[count++] = neighbour == 13 ? 26 : -1;
        }
    }
    m.start[n] = count;
    return m;
}

static double row_times(const Matrix *m, int from, int to, const double *x) {
    double sum = 0;
    for (int k = from; k < to; k++) sum += m->value[k] * x[m->column[k]];
    return sum;
}

static void precondition(const Matrix *m, const double *r, double *z) {
    for (int i = 0; i < m->rows; i++) z[i] = (r[i] - row_times(m, m->start[i], m->diagonal[i], z)) / m->value[m->diagonal[i]];
    for (int i = m->rows - 1; i >= 0; i--) z[i] -= row_times(m, m->diagonal[i] + 1, m->start[i + 1], z) / m->value[m->diagonal[i]];
}

static double dot(int n, const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += a[i] * b[i];
    return sum;
}

int main(int argc, char **argv) {
    Matrix m = laplacian(argc > 1 ? atoi(argv[1]) : 22);
    int n = m.rows;
    double *x = calloc(n, 8), *r = malloc(8 * n), *z = malloc(8 * n), *p = calloc(n, 8), *q = malloc(8 * n);
    for (int problem = 0; problem < 30; problem++) {
        for (int i = 0; i < n; i++) r[i] = next_uniform();
        double previous = 1;
        for (int step = 0; step < 25; step++) {
            precondition(&m, r, z);
            double current = dot(n, r, z), turn = step ? current / previous : 0;
            for (int i = 0; i < n; i++) p[i] = z[i] + turn * p[i];
            for (int i = 0; i < n; i++) q[i] = row_times(&m, m.start[i], m.start[i + 1], p);
            double length = current / dot(n, p, q);
            for (int i = 0; i < n; i++) x[i] += length * p[i], r[i] -= length * q[i];
            previous = current;
        }
    }
    printf("%.17g\n", dot(n, x, x));
}
