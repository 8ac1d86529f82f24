/* Flow past a cylinder, by the lattice Boltzmann method with nine velocities. */
#include <stdio.h>
#include <stdlib.h>

static const int east[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, north[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1}, opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
static const double weight[9] = {4. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 9, 1. / 36, 1. / 36, 1. / 36, 1. / 36};

typedef struct { double density[9]; } Cell;

static double equilibrium(int k, double mass, double u, double v) {
    double along = east[k] * u + north[k] * v;
    return weight[k] * mass * (1 + 3 * along + 4.5 * along * along - 1.5 * (u * u + v * v));
}

static void advance(int width, int height, const char *solid, const Cell *from, Cell *to) {
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            double arrived[9], mass = 0, u = 0, v = 0;
            for (int k = 0; k < 9; k++) {
                arrived[k] = from[(y - north[k] + height) % height * width + (x - east[k] + width) % width].density[k];
                mass += arrived[k], u += east[k] * arrived[k], v += north[k] * arrived[k];
            }
            Cell *cell = &to[y * width + x];
            for (int k = 0; k < 9; k++) {
                if (solid[y * width + x]) cell->density[k] = arrived[opposite[k]];
                else cell->density[k] = arrived[k] + 1.6 * (equilibrium(k, mass, u / mass, v / mass) - arrived[k]);
            }
        }
}

int main(int argc, char **argv) {
    int height = argc > 1 ? atoi(argv[1]) : 60, width = 3 * height, cells = width * height;
    Cell *now = malloc(sizeof(Cell) * cells), *next = malloc(sizeof(Cell) * cells);
    char *solid = malloc(cells);
    for (int i = 0; i < cells; i++) {
        int dx = i % width - height, dy = i / width - height / 2;
        solid[i] = 50 * (dx * dx + dy * dy) < height * height;
        for (int k = 0; k < 9; k++) now[i].density[k] = equilibrium(k, 1, 0.08, 0);
    }
    for (int step = 0; step < 600; step++) {
        advance(width, height, solid, now, next);
        advance(width, height, solid, next, now);
    }
    double momentum = 0;
    for (int i = 0; i < cells; i++)
        for (int k = 0; k < 9; k++) momentum += east[k] * now[i].density[k];
    printf("%.17g\n", momentum);
}
