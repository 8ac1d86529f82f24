/* Seeded inputs for the benchmark programs. */
#include <stdint.h>

static uint64_t random_state = 2027;

static inline uint32_t next_random(void) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(random_state >> 33);
}

static inline double next_uniform(void) { return next_random() / 2147483648.0; }

/* Text with about the redundancy of prose: short words, of which a few are common. */
static inline void make_text(unsigned char *text, int length) {
    for (int at = 0; at < length;) {
        uint32_t word = next_random() % (1 + next_random() % 3000) * 2654435761u;
        for (int letters = 2 + word % 7; letters > 0 && at < length; letters--, word = word / 23 + 977)
            text[at++] = (unsigned char)('a' + word % 23);
        if (at < length) text[at++] = ' ';
    }
}
