/* Smooths an 8-bit image and finds its edges: narrow integers that widen,
   saturate and reduce, in loops that suit the vectorizer. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 1021, HEIGHT = 601, FRAMES = 160 };

typedef uint8_t Image[HEIGHT][WIDTH];

static Image scene, smooth, edges;

static void draw_rings(Image out, int frame) {
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++) {
      int dx = x - 300 - 2 * frame, dy = y - 200 - frame;
      uint32_t noise = (uint32_t)(x + y * WIDTH + frame) * 2654435761u >> 28;
      out[y][x] = ((dx * dx + dy * dy) >> 13 & 1 ? 190 : 40) + noise;
    }
}

static void blur(Image out, Image in) {
  uint16_t columns[WIDTH];
  for (int y = 1; y < HEIGHT - 1; y++) {
    for (int x = 0; x < WIDTH; x++)
      columns[x] = in[y - 1][x] + 2 * in[y][x] + in[y + 1][x];
    for (int x = 1; x < WIDTH - 1; x++)
      out[y][x] = (columns[x - 1] + 2 * columns[x] + columns[x + 1] + 8) / 16;
  }
}

static void sobel(Image out, Image in) {
  for (int y = 2; y < HEIGHT - 2; y++) {
    const uint8_t *above = in[y - 1], *here = in[y], *below = in[y + 1];
    for (int x = 2; x < WIDTH - 2; x++) {
      int across = above[x + 1] - above[x - 1] + 2 * (here[x + 1] - here[x - 1]) + below[x + 1] - below[x - 1];
      int down = below[x - 1] - above[x - 1] + 2 * (below[x] - above[x]) + below[x + 1] - above[x + 1];
      int strength = abs(across) + abs(down);
      out[y][x] = strength > 255 ? 255 : strength;
    }
  }
}

int main(void) {
  for (int frame = 0; frame < FRAMES; frame++) {
    draw_rings(scene, frame);
    blur(smooth, scene);
    sobel(edges, smooth);
    unsigned strong = 0, total = 0;
    for (int y = 0; y < HEIGHT; y++)
      for (int x = 0; x < WIDTH; x++) {
        strong += edges[y][x] > 128;
        total += edges[y][x];
      }
    if (frame % 32 == 31)
      printf("frame %3d: %u edge pixels, total strength %u\n", frame, strong, total);
  }
}
