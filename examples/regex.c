/* Compiles regular expressions to bytecode and interprets it by backtracking:
   a switch in a loop, with branches that are hard to predict. It knows
   literals, ".", "[a-z]", "(...)", "|", "*", "+" and "?". */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum Operation { CHARACTER, ANY, RANGE, FORK, JUMP, ACCEPT };
typedef struct { uint8_t operation, low, high; int8_t offset; } Instruction;
typedef struct { const char *pattern; Instruction code[120]; int length; } Compiler;

enum { TEXT_SIZE = 1 << 21, MAX_CHOICES = 4096 };

static void insert(Compiler *c, int at, Instruction instruction) {
  memmove(&c->code[at + 1], &c->code[at], (c->length++ - at) * sizeof instruction);
  c->code[at] = instruction;
}

static void append(Compiler *c, Instruction instruction) { insert(c, c->length, instruction); }

static void compile_choice(Compiler *c);

static void compile_repeat(Compiler *c) {
  int start = c->length;
  char first = *c->pattern++;
  if (first == '(') {
    compile_choice(c);
    c->pattern++;
  } else if (first == '[') {
    append(c, (Instruction){RANGE, .low = c->pattern[0], .high = c->pattern[2]});
    c->pattern += 4;
  } else {
    append(c, (Instruction){first == '.' ? ANY : CHARACTER, .low = first});
  }
  char suffix = *c->pattern;
  if (suffix == '*' || suffix == '+') {
    append(c, (Instruction){FORK, .offset = 2});
    append(c, (Instruction){JUMP, .offset = start - c->length});
  }
  if (suffix == '*' || suffix == '?')
    insert(c, start, (Instruction){FORK, .offset = c->length - start + 1});
  c->pattern += suffix == '*' || suffix == '+' || suffix == '?';
}

static void compile_choice(Compiler *c) {
  int start = c->length;
  while (*c->pattern && *c->pattern != '|' && *c->pattern != ')')
    compile_repeat(c);
  if (*c->pattern != '|')
    return;
  c->pattern++;
  insert(c, start, (Instruction){FORK, .offset = c->length - start + 2});
  int jump = c->length;
  append(c, (Instruction){.operation = JUMP});
  compile_choice(c);
  c->code[jump].offset = c->length - jump;
}

/* Returns the end of the match that starts at text, or NULL. */
static const char *match(const Instruction *next, const char *text) {
  static struct { const Instruction *next; const char *text; } choices[MAX_CHOICES];
  int depth = 0;
  for (;;) {
    Instruction now = *next++;
    switch (now.operation) {
    case CHARACTER:
      if (*text++ == now.low) continue;
      break;
    case ANY:
      if (*text++) continue;
      break;
    case RANGE:
      if (*text >= now.low && *text++ <= now.high) continue;
      break;
    case FORK:
      if (depth == MAX_CHOICES) return NULL;
      choices[depth].next = next - 1 + now.offset;
      choices[depth++].text = text;
      continue;
    case JUMP:
      next += now.offset - 1;
      continue;
    case ACCEPT:
      return text;
    }
    if (depth-- == 0) return NULL;
    next = choices[depth].next;
    text = choices[depth].text;
  }
}

int main(void) {
  static const char *const patterns[] = {
      "(ab|cd)+e", "[a-c]+ [d-f]+ ", "a.?b.?c.?d", "([a-f]+ )([a-f]+ )fade", "(a|b|c)*d(e|f)*a", "f(ac|ee|a)[d-e]e?",
  };
  static char text[TEXT_SIZE + 1];
  uint32_t state = 1;
  for (int i = 0; i < TEXT_SIZE; i++) {
    state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    text[i] = "abcdef "[state % 7];
  }
  for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
    Compiler compiler = {.pattern = patterns[i]};
    compile_choice(&compiler);
    append(&compiler, (Instruction){.operation = ACCEPT});
    long matches = 0, covered = 0;
    for (const char *at = text; *at; at++) {
      const char *end = match(compiler.code, at);
      if (end)
        matches++, covered += end - at;
    }
    printf("%-24s %6ld matches, %7ld characters\n", patterns[i], matches, covered);
  }
}
