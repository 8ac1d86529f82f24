#include <stdio.h>

double choose(long);
extern const struct { char *first; long distance; } labels;

int main(void) {
  double (*first)(void) = (void *)labels.first, (*second)(void) = (void *)(labels.first + labels.distance);
  printf("%g %g %g %g %g\n", choose(0), choose(1), choose(2), first(), second());
}
