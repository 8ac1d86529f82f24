// The bounds checks and the reports of --check.
#include "whet_threads.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

// An address at most this far past an allocation is described by its distance.
enum { NEARBY = 256 };

void whet_report(const struct whet_site *site, const struct whet_thread *thread, const char *format, ...) {
  const uint32_t *block = thread->block->block_index, *index = thread->index;
  fflush(NULL);
  flockfile(stderr); // for good, so that there is one report
  fprintf(stderr, "%s: error: in kernel %s, block (%u, %u, %u), thread (%u, %u, %u): ", site->position, whet_current_program()->name,
          block[0], block[1], block[2], index[0], index[1], index[2]);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  fflush(stderr);
  _exit(1);
}

static bool lies_within(const char *address, uint64_t size, const char *object, uint64_t object_size) {
  uint64_t offset = (uintptr_t)address - (uintptr_t)object;
  return offset <= object_size && size <= object_size - offset;
}

void whet_check_object(const struct whet_site *site, uint32_t writes, const char *address, uint64_t size, const char *object,
                       uint64_t object_size) {
  if (size > 0 && !lies_within(address, size, object, object_size))
    whet_report(site, whet_current_thread(), "out-of-bounds %s of size %zu at offset %td of an object of %zu bytes",
                writes ? "write" : "read", (size_t)size, (ptrdiff_t)((uintptr_t)address - (uintptr_t)object), (size_t)object_size);
}

static bool is_variable(const char *address, uint64_t size) {
  const struct whet_block *block = whet_current_thread()->block;
  const struct whet_program *program = whet_current_program();
  for (uint64_t i = 0; i < program->variable_count; i++)
    if (lies_within(address, size, program->variables[i].start, program->variables[i].size))
      return true;
  return lies_within(address, size, block->scratch, program->shared_size) ||
         lies_within(address, size, block->dynamic_shared, block->dynamic_shared_size);
}

void whet_check_pointer(const struct whet_site *site, uint32_t writes, const char *address, uint64_t size, const char *base) {
  char *start;
  size_t length;
  if (size == 0 || whet_on_own_stack(address, size))
    return;
  bool found = (base && whet_find_allocation(base, &start, &length)) || whet_find_allocation(address, &start, &length);
  if (!found && is_variable(address, size))
    return;
  for (uintptr_t back = 1; !found && back <= NEARBY; back++)
    found = whet_find_allocation((const void *)((uintptr_t)address - back), &start, &length);
  if (!found)
    whet_report(site, whet_current_thread(), "out-of-bounds %s of size %zu at 0x%zx, which is in no allocation or variable of the device",
                writes ? "write" : "read", (size_t)size, (size_t)address);
  whet_check_object(site, writes, address, size, start, length);
}
