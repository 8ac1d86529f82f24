// Walking a stack, and adding it to the call tree that all threads and forked children share.
#include <errno.h>

#include "sampler.h"

// read_word does not fault, whatever a damaged stack leads to. The kernel reads a
// signal mask before it finds that -1 is no way to apply it.
static bool read_word(struct walk *walk, uintptr_t address, uintptr_t *word) {
  uintptr_t page = address >> 12;
  if (page == 0 || address % sizeof *word != 0)
    return false;
  if (page != walk->readable_page && system_call(SYS_rt_sigprocmask, -1, address, 0, sizeof *word, 0) == -EFAULT)
    return false;
  walk->readable_page = page;
  *word = *(const uintptr_t *)address;
  return true;
}

static uintptr_t callers_value(struct walk *walk, struct location location, uintptr_t frame, uintptr_t current) {
  uintptr_t value = 0;
  switch (location.kind) {
  case UNCHANGED: return current;
  case UNDEFINED: break;
  case IN_REGISTER: return walk->registers[location.base];
  case NEAR_FRAME: read_word(walk, frame + location.offset, &value); break;
  case NEAR_REGISTER: read_word(walk, walk->registers[location.base] + location.offset, &value); break;
  }
  return value;
}

static const struct rule *rule_at(struct tracer *tracer, const struct walk *walk) {
  // A return address may be the first of the next line, or function.
  uintptr_t address = walk->registers[RIP] - !walk->was_interrupted;
  struct rule *rule = &tracer->rules[(scramble(address) >> 32) % CACHED_RULES];
  if (rule->address != address || rule->place <= UNKNOWN_CODE) {
    uint64_t place;
    read_rule(find_module(address, &place), address, rule);
    rule->address = address, rule->place = place;
  }
  return rule;
}

enum progress { GOES_ON, COMPLETE, LOST };

// step gives the place of the walk's frame, and moves on to its caller.
static enum progress step(struct tracer *tracer, struct walk *walk, uint64_t *place) {
  const struct rule *rule = rule_at(tracer, walk);
  uintptr_t *registers = walk->registers, frame;
  *place = rule->place;
  if (rule->rip.kind == UNDEFINED)
    return COMPLETE;
  if (!rule->frame_expression && rule->frame.kind != UNDEFINED)
    frame = registers[rule->frame.base] + rule->frame.offset;
  else if (!rule->frame_expression || !evaluate(rule->frame_expression, walk, &frame))
    return LOST;
  // Only a signal changes stacks; otherwise a walk that does not climb would never end.
  if (frame < registers[RSP] + !walk->was_interrupted && !rule->is_signal_frame)
    return LOST;
  uintptr_t rbx = callers_value(walk, rule->rbx, frame, registers[RBX]), rbp = callers_value(walk, rule->rbp, frame, registers[RBP]);
  registers[RIP] = callers_value(walk, rule->rip, frame, 0);
  registers[RBX] = rbx, registers[RBP] = rbp, registers[RSP] = frame;
  walk->was_interrupted = rule->is_signal_frame;
  return registers[RIP] ? GOES_ON : LOST;
}

// find_child adds the node if the tree has fewer than limit, and otherwise may return 0.
static uint32_t find_child(uint32_t parent, uint64_t place, uint32_t limit) {
  struct node *nodes = recording->nodes;
  _Atomic uint32_t *link = &nodes[parent].children;
  uint32_t fresh = 0;
  for (uint64_t turns = scramble(place);; turns <<= 1) {
    uint32_t found = *link;
    if (!found) {
      if (!fresh && (recording->node_count >= limit || (fresh = recording->node_count++) >= MAX_NODES))
        return 0;
      nodes[fresh].place = place, nodes[fresh].parent = parent;
      if (atomic_compare_exchange_strong(link, &found, fresh))
        return fresh;
    }
    if (nodes[found].place == place)
      return found;
    link = &nodes[found].siblings[turns >> 63];
  }
}

// A tree that fills up first loses the detail of recursion, and then the callers of new stacks.
enum { CROWDED = MAX_NODES / 2, FULL = MAX_NODES / 8 * 7, LOST_NODE = 1 };

// add_places adds frames, which are listed innermost first, below a node.
static uint32_t add_places(uint32_t node, const uint64_t *places, int count) {
  for (int i = count - 1; i >= 0; i--)
    if (!(node = find_child(node, places[i], FULL)))
      return (node = find_child(LOST_NODE, places[0], MAX_NODES)) ? node : LOST_NODE;
  return node;
}

static bool is_new_call(struct tracer *tracer, uint64_t caller, uint64_t callee) {
  uint64_t call = scramble(scramble(caller) + callee) | 1;
  for (uint64_t slot = call >> 32;; slot++) {
    uint64_t *seen = &tracer->seen_calls[slot % SEEN_CALLS];
    if (*seen == call)
      return false;
    if (!*seen)
      return *seen = call, true;
  }
}

// Reading this many frames for each sample costs about 1% of the time at the default rate.
enum { FRAMES_PER_SAMPLE = 512, MAX_FRAMES = 1 << 26 };

// add_outer_frames takes the rest of a deep stack, in which it keeps each call once.
// A very deep one is taken to stay as it is for some samples.
static uint32_t add_outer_frames(struct tracer *tracer, struct walk *walk, int inner_count) {
  if (tracer->outer_uses > 0) {
    tracer->outer_uses--;
    return tracer->outer_node;
  }
  for (int i = 0; i < SEEN_CALLS; i++)
    tracer->seen_calls[i] = 0;
  uint64_t *places = tracer->places, callee = places[inner_count - 1];
  int count = inner_count, frames = 0;
  enum progress progress = GOES_ON;
  for (uint64_t caller; progress == GOES_ON && count < MAX_DEPTH && frames < MAX_FRAMES; callee = caller, frames++) {
    progress = step(tracer, walk, &caller);
    if (is_new_call(tracer, caller, callee))
      places[count++] = caller;
  }
  tracer->outer_uses = frames / FRAMES_PER_SAMPLE;
  return tracer->outer_node = add_places(progress == COMPLETE ? 0 : LOST_NODE, places + inner_count, count - inner_count);
}

static void record_stack(struct tracer *tracer, const ucontext_t *context, bool in_kernel, uint64_t nanoseconds) {
  static const uint8_t in_context[REGISTER_COUNT] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
                                                     REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  if (tracer->unload_count != unload_count) {
    tracer->unload_count = unload_count;
    for (int i = 0; i < CACHED_RULES; i++)
      tracer->rules[i].address = 0;
  }
  struct walk walk = {.was_interrupted = true};
  for (int i = 0; i < REGISTER_COUNT; i++)
    walk.registers[i] = context->uc_mcontext.gregs[in_context[i]];
  int count = 0, exact_depth = recording->node_count < CROWDED ? EXACT_DEPTH : 2;
  if (in_kernel)
    tracer->places[count++] = IN_KERNEL;
  enum progress progress = GOES_ON;
  while (progress == GOES_ON && count < exact_depth)
    progress = step(tracer, &walk, &tracer->places[count++]);
  uint32_t outer = progress == COMPLETE ? 0 : LOST_NODE;
  if (progress == GOES_ON)
    outer = add_outer_frames(tracer, &walk, count);
  else
    tracer->outer_uses = 0;
  struct node *leaf = &recording->nodes[add_places(outer, tracer->places, count)];
  leaf->nanoseconds += nanoseconds;
  leaf->samples++;
}
