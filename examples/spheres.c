/* A ray tracer that prints its picture as text. Every vector is a small struct
   passed by value, so its speed depends on inlining and scalar replacement. */
#include <math.h>
#include <stdio.h>

typedef struct { float x, y, z; } Vector;
typedef struct { Vector origin, direction; } Ray;
typedef struct { Vector centre; float radius, albedo, mirror; } Sphere;
typedef struct { const Sphere *sphere; float distance; } Hit;

enum { COLUMNS = 72, ROWS = 22, SAMPLES = 56, BOUNCES = 4 };

static const Sphere scene[] = {
    {{0, -201, 5}, 200, 0.35f, 0.1f},
    {{-2.3f, 0, 5.5f}, 1, 0.95f, 0},
    {{0.1f, 0.3f, 6}, 1.3f, 0.9f, 0.35f},
    {{2.1f, -0.3f, 4.6f}, 0.7f, 1, 0.1f},
};

static Vector add(Vector a, Vector b) { return (Vector){a.x + b.x, a.y + b.y, a.z + b.z}; }
static Vector subtract(Vector a, Vector b) { return (Vector){a.x - b.x, a.y - b.y, a.z - b.z}; }
static Vector scale(Vector a, float by) { return (Vector){a.x * by, a.y * by, a.z * by}; }
static float dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static Vector unit(Vector a) { return scale(a, 1 / sqrtf(dot(a, a))); }

static Hit nearest(Ray ray) {
  Hit hit = {NULL, INFINITY};
  for (const Sphere *sphere = scene; sphere < scene + sizeof scene / sizeof *scene; sphere++) {
    Vector to_centre = subtract(sphere->centre, ray.origin);
    float along = dot(to_centre, ray.direction);
    float gap = along * along - dot(to_centre, to_centre) + sphere->radius * sphere->radius;
    if (gap < 0)
      continue;
    float distance = along - sqrtf(gap);
    if (distance > 0.01f && distance < hit.distance)
      hit = (Hit){sphere, distance};
  }
  return hit;
}

static float brightness(Ray ray, int bounces) {
  Hit hit = nearest(ray);
  if (!hit.sphere)
    return 0;
  Vector point = add(ray.origin, scale(ray.direction, hit.distance));
  Vector normal = unit(subtract(point, hit.sphere->centre));
  Vector sun = unit((Vector){-1, 1.2f, -1});
  float lit = nearest((Ray){point, sun}).sphere ? 0 : fmaxf(dot(normal, sun), 0);
  float own = hit.sphere->albedo * (0.12f + 0.88f * lit);
  if (bounces == 0 || hit.sphere->mirror == 0)
    return own;
  Ray reflected = {point, subtract(ray.direction, scale(normal, 2 * dot(ray.direction, normal)))};
  return own + hit.sphere->mirror * brightness(reflected, bounces - 1);
}

static float pixel(int column, int row) {
  float sum = 0;
  for (int i = 0; i < SAMPLES; i++)
    for (int j = 0; j < SAMPLES; j++) {
      float x = column + (float)i / SAMPLES - COLUMNS / 2, y = ROWS * 0.48f - row - (float)j / SAMPLES;
      sum += brightness((Ray){{0, 0, 0}, unit((Vector){x, 2 * y, COLUMNS * 0.75f})}, BOUNCES);
    }
  return sum / (SAMPLES * SAMPLES);
}

int main(void) {
  static const char shades[] = " .:-=+*#%@";
  double total = 0;
  for (int row = 0; row < ROWS; row++) {
    putchar('|');
    for (int column = 0; column < COLUMNS; column++) {
      float value = pixel(column, row);
      total += value;
      putchar(shades[(int)fminf(value * 10, 9)]);
    }
    puts("|");
  }
  printf("total light %.17g\n", total);
}
