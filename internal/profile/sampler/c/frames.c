// Reading .eh_frame, as the Linux Standard Base and section 6.4 of DWARF 5 describe it.
#include "sampler.h"

static uint64_t take_bytes(const uint8_t **at, int size) {
  uint64_t value = 0;
  for (int i = 0; i < size; i++)
    value |= (uint64_t) * (*at)++ << 8 * i;
  return value;
}

static uint64_t take_varying(const uint8_t **at, bool is_signed) {
  uint64_t value = 0;
  int shift = 0;
  uint8_t byte;
  do {
    byte = *(*at)++;
    value |= (uint64_t)(byte & 0x7f) << (shift & 63);
    shift += 7;
  } while (byte & 0x80);
  return is_signed && byte & 0x40 && shift < 64 ? value | -1ull << shift : value;
}

static uint64_t take_unsigned(const uint8_t **at) { return take_varying(at, false); }
static int64_t take_signed(const uint8_t **at) { return take_varying(at, true); }

// take_encoded leaves a relative pointer relative.
static uint64_t take_encoded(const uint8_t **at, uint8_t encoding) {
  int size = encoding & 7;
  return size == 1 ? take_unsigned(at) : take_bytes(at, size == 2 ? 2 : size == 3 ? 4 : 8);
}

enum { OP_DEREF = 0x06, OP_AND = 0x1a, OP_PLUS = 0x22, OP_PLUS_CONSTANT, OP_SHL, OP_GE = 0x2a, OP_LITERAL = 0x30, OP_REGISTER = 0x70 };

// evaluate knows the operations that PLTs, signal frames and realigned frames use.
static bool evaluate(const uint8_t *at, struct walk *walk, uintptr_t *value) {
  enum { STACK_SIZE = 8 };
  uintptr_t stack[STACK_SIZE], *top = stack;
  uint64_t size = take_unsigned(&at);
  for (const uint8_t *end = at + size; at < end && top < stack + STACK_SIZE;) {
    uint8_t operation = *at++;
    if (OP_LITERAL <= operation && operation < OP_LITERAL + 32) {
      *top++ = operation - OP_LITERAL;
    } else if (OP_REGISTER <= operation && operation < OP_REGISTER + REGISTER_COUNT) {
      *top++ = walk->registers[operation - OP_REGISTER] + take_signed(&at);
    } else if (operation == OP_PLUS_CONSTANT && top > stack) {
      top[-1] += take_unsigned(&at);
    } else if (operation == OP_DEREF && top > stack) {
      if (!read_word(walk, top[-1], &top[-1]))
        return false;
    } else if (top > stack + 1) {
      uintptr_t right = *--top, *left = top - 1;
      switch (operation) {
      case OP_AND: *left &= right; break;
      case OP_PLUS: *left += right; break;
      case OP_SHL: *left <<= right & 63; break;
      case OP_GE: *left = (intptr_t)*left >= (intptr_t)right; break;
      default: return false;
      }
    } else {
      return false;
    }
  }
  *value = stack[0];
  return top == stack + 1;
}

enum { REMEMBERED_RULES = 4 };

// The state of the program that builds a function's rules.
struct machine {
  struct rule rule, initial, remembered[REMEMBERED_RULES];
  unsigned remembered_count;
  uint64_t code_factor;
  int64_t data_factor;
  // distance is what is left to advance before the wanted instruction is passed.
  int64_t distance;
};

static struct location *location_in(struct rule *rule, uint64_t number) {
  return number == RBX ? &rule->rbx : number == RBP ? &rule->rbp : number == RIP ? &rule->rip : NULL;
}

static void set_location(struct machine *m, uint64_t number, struct location location) {
  if (location_in(&m->rule, number) && location.base < REGISTER_COUNT)
    *location_in(&m->rule, number) = location;
}

static void restore_location(struct machine *m, uint64_t number) {
  if (location_in(&m->rule, number))
    set_location(m, number, *location_in(&m->initial, number));
}

static void set_saved(struct machine *m, uint64_t number, int64_t factored) {
  set_location(m, number, (struct location){NEAR_FRAME, 0, factored * m->data_factor});
}

static void set_frame(struct machine *m, uint64_t number, int64_t offset) {
  m->rule.frame = (struct location){number < REGISTER_COUNT ? NEAR_REGISTER : UNDEFINED, number, offset};
  m->rule.frame_expression = NULL;
}

static const uint8_t *take_block(const uint8_t **at) {
  const uint8_t *block = *at;
  uint64_t size = take_unsigned(at);
  *at += size;
  return block;
}

// set_computed understands a register plus an offset.
static void set_computed(struct machine *m, uint64_t number, const uint8_t **at) {
  const uint8_t *expression = take_block(at);
  take_unsigned(&expression);
  uint8_t base = *expression++ - OP_REGISTER;
  int32_t offset = take_signed(&expression);
  set_location(m, number, expression == *at ? (struct location){NEAR_REGISTER, base, offset} : (struct location){UNDEFINED, 0, 0});
}

enum {
  NOP, ADVANCE_1 = 2, ADVANCE_2, ADVANCE_4, OFFSET_EXTENDED, RESTORE_EXTENDED, SET_UNDEFINED, SAME_VALUE, REGISTER, REMEMBER, RECALL,
  FRAME, FRAME_REGISTER, FRAME_OFFSET, FRAME_EXPRESSION, EXPRESSION, OFFSET_SIGNED, FRAME_SIGNED, FRAME_OFFSET_SIGNED,
  ARGUMENTS_SIZE = 0x2e, ADVANCE = 0x40, OFFSET = 0x80, RESTORE = 0xc0,
  // The instructions whose first operand is an unsigned number.
  WITH_NUMBER = 1 << OFFSET_EXTENDED | 1 << RESTORE_EXTENDED | 1 << SET_UNDEFINED | 1 << SAME_VALUE | 1 << REGISTER | 1 << FRAME |
                1 << FRAME_REGISTER | 1 << FRAME_OFFSET | 1 << EXPRESSION | 1 << OFFSET_SIGNED | 1 << FRAME_SIGNED,
};

static bool execute(struct machine *m, const uint8_t *at, const uint8_t *end) {
  while (at < end && m->distance >= 0) {
    uint8_t byte = *at++, instruction = byte < ADVANCE ? byte : byte & 0xc0;
    uint64_t number = byte < 32 && WITH_NUMBER >> byte & 1 ? take_unsigned(&at) : byte & 0x3fu;
    switch (instruction) {
    case NOP: break;
    case ARGUMENTS_SIZE: take_unsigned(&at); break;
    case ADVANCE: m->distance -= number * m->code_factor; break;
    case ADVANCE_1: case ADVANCE_2: case ADVANCE_4: m->distance -= take_bytes(&at, 1 << (byte - ADVANCE_1)) * m->code_factor; break;
    case OFFSET: case OFFSET_EXTENDED: set_saved(m, number, take_unsigned(&at)); break;
    case OFFSET_SIGNED: set_saved(m, number, take_signed(&at)); break;
    case RESTORE: case RESTORE_EXTENDED: restore_location(m, number); break;
    case SET_UNDEFINED: set_location(m, number, (struct location){UNDEFINED, 0, 0}); break;
    case SAME_VALUE: set_location(m, number, (struct location){UNCHANGED, 0, 0}); break;
    case REGISTER: set_location(m, number, (struct location){IN_REGISTER, take_unsigned(&at), 0}); break;
    case EXPRESSION: set_computed(m, number, &at); break;
    case FRAME: set_frame(m, number, take_unsigned(&at)); break;
    case FRAME_SIGNED: set_frame(m, number, take_signed(&at) * m->data_factor); break;
    case FRAME_REGISTER: set_frame(m, number, m->rule.frame.offset); break;
    case FRAME_OFFSET: m->rule.frame.offset = number; break;
    case FRAME_OFFSET_SIGNED: m->rule.frame.offset = take_signed(&at) * m->data_factor; break;
    case FRAME_EXPRESSION: m->rule.frame_expression = take_block(&at); break;
    case REMEMBER:
      if (m->remembered_count == REMEMBERED_RULES)
        return false;
      m->remembered[m->remembered_count++] = m->rule;
      break;
    case RECALL:
      if (m->remembered_count == 0)
        return false;
      m->rule = m->remembered[--m->remembered_count];
      break;
    default: return false;
    }
  }
  return true;
}

// find_entry searches .eh_frame_hdr for the last function that starts at or before an address.
static const uint8_t *find_entry(const uint8_t *table, uintptr_t address, uintptr_t *start) {
  const struct index {
    uint32_t format;
    int32_t frames, count;
    struct { int32_t start, entry; } rows[];
  } *index = (const void *)table;
  enum { LINKERS_FORMAT = 0x3b031b01 };
  if (!table || index->format != LINKERS_FORMAT)
    return NULL;
  int32_t low = 0;
  for (int32_t high = index->count; low < high;) {
    int32_t middle = low + (high - low) / 2;
    if ((uintptr_t)table + index->rows[middle].start <= address)
      low = middle + 1;
    else
      high = middle;
  }
  if (low == 0)
    return NULL;
  *start = (uintptr_t)table + index->rows[low - 1].start;
  return table + index->rows[low - 1].entry;
}

// read_common runs the part that functions share. It returns their pointers' encoding, or -1.
static int read_common(struct machine *m, const uint8_t *at) {
  uint64_t size = take_bytes(&at, 4);
  const uint8_t *end = at + size, *augmentation = at + 5;
  for (at = augmentation; *at++;) {
  }
  m->code_factor = take_unsigned(&at);
  m->data_factor = take_signed(&at);
  if (take_unsigned(&at) != RIP || *augmentation != 'z')
    return -1;
  const uint8_t *data = take_block(&at);
  take_unsigned(&data);
  int encoding = 0;
  while (*++augmentation) {
    switch (*augmentation) {
    case 'R': encoding = *data++; break;
    case 'L': data++; break;
    case 'P': data++, take_encoded(&data, data[-1]); break;
    case 'S': m->rule.is_signal_frame = true; break;
    default: return -1;
    }
  }
  return execute(m, at, end) ? encoding : -1;
}

// read_rule leaves the frame undefined if the table does not describe the address.
static void read_rule(const uint8_t *table, uintptr_t address, struct rule *rule) {
  *rule = (struct rule){.frame.kind = UNDEFINED};
  uintptr_t start;
  const uint8_t *at = find_entry(table, address, &start);
  if (!at)
    return;
  uint64_t size = take_bytes(&at, 4);
  const uint8_t *end = at + size, *common = at;
  common -= take_bytes(&at, 4);
  struct machine m = {.rule = *rule, .distance = address - start};
  int encoding = read_common(&m, common);
  if (encoding < 0)
    return;
  take_encoded(&at, encoding);
  if (address - start >= take_encoded(&at, encoding))
    return;
  take_block(&at);
  m.initial = m.rule;
  if (execute(&m, at, end))
    *rule = m.rule;
}
