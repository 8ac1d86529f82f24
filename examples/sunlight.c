// How fast does sunlight heat each layer of the atmosphere? A line-by-line
// model of one absorption band. An optional argument names a table of lines.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { Layers = 80, Colours = 2048, MaxLines = 1500 };

static const float BandWidth = 16; // colours are wavenumbers from the band's middle, in 1/cm
static const float SolarFlux = 14; // in the band, in W/m2
static const float Thickness = 2000, ScaleHeight = 7400, SurfaceDensity = 1.225f, HeatCapacity = 1005;

typedef struct {
  int count;
  float centre[MaxLines], strength[MaxLines];
} Band;

static void read_band(Band *band, const char *path) {
  FILE *file = fopen(path, "r");
  if (!file) {
    perror(path);
    exit(1);
  }
  int n = 0;
  while (n < MaxLines && fscanf(file, "%f %f", &band->centre[n], &band->strength[n]) == 2)
    n++;
  band->count = n;
  fclose(file);
}

// Lines at random places, strongest in the middle of the band.
static void invent_band(Band *band) {
  unsigned seed = 1;
  for (band->count = 0; band->count < MaxLines; band->count++) {
    seed = seed * 1664525 + 1013904223;
    float offset = (seed >> 8) / 16777216.0f - 0.5f;
    band->centre[band->count] = BandWidth * offset;
    band->strength[band->count] = 4e-6f * expf(-8 * offset * offset);
  }
}

// The absorption of a kilogram of air: the sum of every line's Lorentz profile.
static float absorption(const Band *band, float colour, float width) {
  float sum = 0;
  for (int i = 0; i < band->count; i++) {
    float distance = colour - band->centre[i];
    sum += band->strength[i] / (distance * distance + width * width);
  }
  return sum * width / 3.14159265f;
}

// Follows one colour down from the top, and adds what each layer takes from it.
static void follow_beam(const Band *band, float colour, const float *density, double *power) {
  float flux = SolarFlux / Colours;
  for (int layer = Layers - 1; layer >= 0; layer--) {
    float width = 0.05f + 0.03f * density[layer];
    float depth = absorption(band, colour, width) * density[layer] * Thickness;
    float absorbed = flux * (1 - expf(-depth));
    power[layer] += absorbed;
    flux *= expf(-depth);
  }
}

int main(int argc, char **argv) {
  static Band band;
  if (argc > 1)
    read_band(&band, argv[1]);
  else
    invent_band(&band);

  float density[Layers];
  double power[Layers] = {0};
  for (int layer = 0; layer < Layers; layer++)
    density[layer] = SurfaceDensity * expf(-(layer + 0.5f) * Thickness / ScaleHeight);
  for (int colour = 0; colour < Colours; colour++)
    follow_beam(&band, BandWidth * (colour - Colours / 2) / Colours, density, power);

  puts("height (km)  heating (K/day)");
  for (int layer = Layers - 10; layer >= 0; layer -= 10) {
    double heating = power[layer] / (density[layer] * Thickness * HeatCapacity) * 86400;
    printf("%11.0f  %15.4f\n", (layer + 0.5) * Thickness / 1000, heating);
  }
}
