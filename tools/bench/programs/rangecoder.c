/* Compression by binary arithmetic coding, with two contexts averaged, and the way back. */
#include <stdio.h>
#include <string.h>

#include "random.h"

enum { LENGTH = 1500000, PRECISION = 12 };

typedef struct {
    uint32_t low, high, code, history;
    unsigned char *at;
    uint16_t near[1 << 16], far[1 << 18];
} Coder;

static unsigned char text[LENGTH], packed[LENGTH + 16], unpacked[LENGTH];
static Coder coder;

static void start(Coder *c) {
    c->low = c->history = 0, c->high = UINT32_MAX, c->at = packed;
    for (size_t i = 0; i < sizeof c->near / 2; i++) c->near[i] = 1 << 15;
    for (size_t i = 0; i < sizeof c->far / 2; i++) c->far[i] = 1 << 15;
}

static void learn(uint16_t *chance, int bit, int rate) { *chance += bit ? (65535 - *chance) >> rate : -(*chance >> rate); }

/* Encodes a byte or, if it is negative, decodes one. */
static int code_byte(Coder *c, int byte) {
    uint16_t *near = c->near + (c->history & 255) * 256, *far = c->far + ((c->history & 0xffffff) * 2654435761u >> 22) * 256;
    int node = 1;
    for (int shift = 7; shift >= 0; shift--) {
        uint32_t chance = (near[node] + 3u * far[node]) >> (18 - PRECISION) | 1;
        uint32_t middle = c->low + (uint32_t)((uint64_t)(c->high - c->low) * chance >> PRECISION);
        int bit = byte < 0 ? c->code <= middle : byte >> shift & 1;
        if (bit) c->high = middle;
        else c->low = middle + 1;
        learn(near + node, bit, 5), learn(far + node, bit, 4);
        node = 2 * node + bit;
        for (; (c->low ^ c->high) >> 24 == 0; c->low <<= 8, c->high = c->high << 8 | 255) {
            if (byte < 0) c->code = c->code << 8 | *c->at++;
            else *c->at++ = c->high >> 24;
        }
    }
    c->history = c->history << 8 | (node & 255);
    return node & 255;
}

int main(void) {
    make_text(text, LENGTH);
    start(&coder);
    for (int i = 0; i < LENGTH; i++) code_byte(&coder, text[i]);
    for (int shift = 24; shift >= 0; shift -= 8) *coder.at++ = coder.low >> shift;
    long size = coder.at - packed;
    start(&coder);
    for (int i = 0; i < 4; i++) coder.code = coder.code << 8 | *coder.at++;
    for (int i = 0; i < LENGTH; i++) unpacked[i] = code_byte(&coder, -1);
    printf("%ld\n", size);
    return memcmp(text, unpacked, LENGTH) != 0;
}
