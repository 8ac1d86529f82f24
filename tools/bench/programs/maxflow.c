/* Maximum flow through a layered network, by blocking flows. */
#include <stdio.h>
#include <string.h>

#include "random.h"

enum { LAYERS = 40, WIDTH = 150, NODES = LAYERS * WIDTH + 2, SOURCE = NODES - 2, SINK = NODES - 1, DEGREE = 5 };

static struct { int to, next, room; } edges[2 * DEGREE * NODES];
static int edge_count, first[NODES], current[NODES], level[NODES], queue[NODES];

static void connect(int from, int to, int room) {
    edges[edge_count].to = to, edges[edge_count].room = room, edges[edge_count].next = first[from], first[from] = edge_count++;
    edges[edge_count].to = from, edges[edge_count].room = 0, edges[edge_count].next = first[to], first[to] = edge_count++;
}

static int find_levels(void) {
    memset(level, -1, sizeof level);
    int head = 0, tail = 0;
    for (level[queue[tail++] = SOURCE] = 0; head < tail; head++)
        for (int e = first[queue[head]]; e >= 0; e = edges[e].next)
            if (edges[e].room > 0 && level[edges[e].to] < 0) level[queue[tail++] = edges[e].to] = level[queue[head]] + 1;
    return level[SINK] >= 0;
}

static int push(int node, int most) {
    if (node == SINK) return most;
    for (int *e = &current[node]; *e >= 0; *e = edges[*e].next) {
        if (edges[*e].room == 0 || level[edges[*e].to] != level[node] + 1) continue;
        int pushed = push(edges[*e].to, most < edges[*e].room ? most : edges[*e].room);
        if (pushed) {
            edges[*e].room -= pushed, edges[*e ^ 1].room += pushed;
            return pushed;
        }
    }
    return 0;
}

int main(void) {
    long total = 0;
    for (int network = 0; network < 25; network++) {
        edge_count = 0;
        memset(first, -1, sizeof first);
        for (int i = 0; i < WIDTH; i++) connect(SOURCE, i, 1 << 20), connect((LAYERS - 1) * WIDTH + i, SINK, 1 << 20);
        for (int node = 0; node < (LAYERS - 1) * WIDTH; node++)
            for (int k = 0; k < DEGREE - 1; k++) {
                int to = (node / WIDTH + 1) * WIDTH + next_random() % WIDTH;
                connect(node, to, 1 + next_random() % 100);
            }
        while (find_levels()) {
            memcpy(current, first, sizeof first);
            for (int pushed; (pushed = push(SOURCE, 1 << 30));) total += pushed;
        }
    }
    printf("%ld\n", total);
}
