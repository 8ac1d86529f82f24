/* Steady heat flow in a square plate, by conjugate gradients on a five-point
   stencil. Try `whet run --remarks examples/heat.c` to see which loops are
   vectorized, and why the dot product is not. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 320, STRIDE = SIDE + 2, CELLS = STRIDE * STRIDE };

/* The plate has a border of cells that stay at zero. */
static void apply_laplacian(double *out, const double *in) {
  for (int row = 1; row <= SIDE; row++)
    for (int column = 1; column <= SIDE; column++) {
      int at = row * STRIDE + column;
      out[at] = 4 * in[at] - in[at - 1] - in[at + 1] - in[at - STRIDE] - in[at + STRIDE];
    }
}

static double dot(const double *x, const double *y) {
  double sum = 0;
  for (int i = 0; i < CELLS; i++)
    sum += x[i] * y[i];
  return sum;
}

static void add_scaled(double *out, const double *x, double scale, const double *y) {
  for (int i = 0; i < CELLS; i++)
    out[i] = x[i] + scale * y[i];
}

static double *new_grid(void) {
  double *grid = calloc(CELLS, sizeof *grid);
  if (!grid)
    abort();
  return grid;
}

int main(void) {
  double *temperature = new_grid(), *residual = new_grid();
  double *direction = new_grid(), *product = new_grid();
  for (int row = SIDE / 4; row < SIDE / 2; row++)
    for (int column = SIDE / 3; column < SIDE / 2; column++)
      direction[row * STRIDE + column] = residual[row * STRIDE + column] = 0.01;

  double error = dot(residual, residual);
  int step = 0;
  for (; error > 1e-20; step++) {
    if (step % 250 == 0)
      printf("step %4d: residual %.17g\n", step, sqrt(error));
    apply_laplacian(product, direction);
    double length = error / dot(direction, product);
    add_scaled(temperature, temperature, length, direction);
    add_scaled(residual, residual, -length, product);
    double previous = error;
    error = dot(residual, residual);
    add_scaled(direction, residual, error / previous, direction);
  }
  printf("after %d steps the centre is at %.17g\n", step, temperature[SIDE / 2 * STRIDE + SIDE / 2]);
  free(temperature), free(residual), free(direction), free(product);
}
