/* Summaries of a stream of words by hashing: a Bloom filter, count-min, HyperLogLog and min-hash. */
#include <stdio.h>
#include <string.h>

#include "random.h"

enum { LENGTH = 1 << 21, BLOOM_BITS = 1 << 18, COLUMNS = 4093, REGISTERS = 1024, SIGNATURE = 32 };

static unsigned char text[LENGTH], ranks[REGISTERS];
static uint64_t bloom[BLOOM_BITS / 64];
static uint32_t counts[4][COLUMNS], least[SIGNATURE];

static uint64_t rotate(uint64_t x, int by) { return x << by | x >> (64 - by); }

static uint64_t hash(const unsigned char *bytes, size_t length, uint64_t seed) {
    uint64_t state = seed ^ length * 0x9e3779b97f4a7c15u, word;
    for (; length >= 8; bytes += 8, length -= 8) {
        memcpy(&word, bytes, 8);
        state = rotate(state ^ word * 0xc2b2ae3d27d4eb4fu, 29) * 5 + 77;
    }
    while (length--) state = rotate(state ^ *bytes++, 11) * 0x165667b19e3779f9u;
    state = (state ^ state >> 32) * 0xd6e8feb86659fd93u;
    return state ^ state >> 29;
}

static int observe(uint64_t h) {
    uint32_t low = (uint32_t)h, high = (uint32_t)(h >> 32) | 1;
    int seen = 1;
    for (uint32_t k = 0; k < 4; k++) {
        uint32_t bit = (low + k * high) % BLOOM_BITS;
        seen &= bloom[bit / 64] >> bit % 64 & 1;
        bloom[bit / 64] |= (uint64_t)1 << bit % 64;
        counts[k][(high + k * low) % COLUMNS]++;
    }
    unsigned char rank = (unsigned char)(__builtin_clzll(h | REGISTERS) + 1);
    if (rank > ranks[h % REGISTERS]) ranks[h % REGISTERS] = rank;
    for (uint32_t k = 0; k < SIGNATURE; k++) {
        uint32_t mixed = (low ^ k * 0x85ebca6bu) * high;
        mixed ^= mixed >> 15;
        if (mixed < least[k]) least[k] = mixed;
    }
    return seen;
}

int main(void) {
    make_text(text, LENGTH);
    uint64_t check = 0;
    for (int round = 0; round < 30; round++) {
        memset(bloom, 0, sizeof bloom), memset(least, -1, sizeof least);
        for (int before = 0, start = 0, at = 0; at < LENGTH; at++)
            if (text[at] == ' ') check += observe(hash(text + before, at - before, round)), before = start, start = at + 1;
        check = hash((unsigned char *)least, sizeof least, hash((unsigned char *)counts, sizeof counts, hash(ranks, sizeof ranks, check)));
    }
    printf("%llx\n", (unsigned long long)check);
}
