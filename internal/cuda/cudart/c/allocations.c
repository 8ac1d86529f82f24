// The record of all memory that the device may use.
#include <search.h>
#include <unistd.h>

#include "runtime.h"

enum { ALLOCATION_ALIGNMENT = 256, MAX_MARGIN = 1 << 20 };

static pthread_rwlock_t allocations_lock = PTHREAD_RWLOCK_INITIALIZER;
static void *allocations; // a tree of disjoint ranges
static _Atomic size_t allocated_size;

// Ranges that overlap are equal.
static int compare_ranges(const void *left, const void *right) {
  const struct whet_allocation *a = left, *b = right;
  uintptr_t a_start = (uintptr_t)a->start, b_start = (uintptr_t)b->start;
  return a_start < b_start ? -(b_start - a_start >= a->size) : a_start - b_start >= b->size;
}

static bool record_allocation(struct whet_allocation allocation) {
  struct whet_allocation *copy = malloc(sizeof *copy);
  if (!copy)
    return false;
  *copy = allocation;
  pthread_rwlock_wrlock(&allocations_lock);
  struct whet_allocation **node = tsearch(copy, &allocations, compare_ranges);
  bool is_new = node && *node == copy;
  pthread_rwlock_unlock(&allocations_lock);
  if (!is_new)
    free(copy);
  return is_new;
}

size_t whet_total_memory(void) { return (size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

size_t whet_allocated_memory(void) { return allocated_size; }

// A GPU maps memory in large pages, at first zero, so that programs get away
// with reading a row outside an array. A margin lets them do so here.
void *whet_allocate(size_t size, enum whet_memory kind) {
  if (size > MAX_MARGIN && size > whet_total_memory())
    return NULL;
  size_t margin = ALLOCATION_ALIGNMENT + (size / 16 < MAX_MARGIN ? size / 16 : MAX_MARGIN);
  char *block = calloc(1, size + 2 * margin + ALLOCATION_ALIGNMENT);
  char *start = (char *)whet_round_up((uintptr_t)block + margin, ALLOCATION_ALIGNMENT);
  if (!block || !record_allocation((struct whet_allocation){start, size, kind, block})) {
    free(block);
    return NULL;
  }
  allocated_size += size;
  return start;
}

bool whet_adopt(void *start, size_t size, enum whet_memory kind) {
  return size > 0 && record_allocation((struct whet_allocation){start, size, kind, NULL});
}

static struct whet_allocation *find_range(const void *address) {
  struct whet_allocation **node = tfind(&(struct whet_allocation){.start = (char *)address, .size = 1}, &allocations, compare_ranges);
  return node ? *node : NULL;
}

static void discard_allocation(struct whet_allocation *allocation) {
  if (allocation->block)
    allocated_size -= allocation->size;
  free(allocation->block);
  free(allocation);
}

bool whet_release(void *start, unsigned kinds) {
  pthread_rwlock_wrlock(&allocations_lock);
  struct whet_allocation *allocation = find_range(start);
  bool matches = allocation && allocation->start == start && kinds >> allocation->kind & 1;
  if (matches) {
    tdelete(allocation, &allocations, compare_ranges);
    discard_allocation(allocation);
  }
  pthread_rwlock_unlock(&allocations_lock);
  return matches;
}

static void keep_only_variable(void *entry) {
  struct whet_allocation *allocation = entry;
  if (allocation->kind == DEVICE_VARIABLE || allocation->kind == MANAGED_VARIABLE)
    tsearch(allocation, &allocations, compare_ranges);
  else
    discard_allocation(allocation);
}

void whet_release_all(void) {
  pthread_rwlock_wrlock(&allocations_lock);
  void *old = allocations;
  allocations = NULL;
  tdestroy(old, keep_only_variable);
  pthread_rwlock_unlock(&allocations_lock);
}

bool whet_look_up(const void *address, struct whet_allocation *found) {
  pthread_rwlock_rdlock(&allocations_lock);
  struct whet_allocation *allocation = find_range(address);
  if (allocation)
    *found = *allocation;
  pthread_rwlock_unlock(&allocations_lock);
  return allocation;
}

bool whet_find_allocation(const void *address, char **start, size_t *size) {
  struct whet_allocation found;
  if (!whet_look_up(address, &found))
    return false;
  *start = found.start;
  *size = found.size;
  return true;
}

void *whet_device_malloc(size_t size) { return whet_allocate(size ? size : 1, HEAP_MEMORY); }

void whet_device_free(void *address) { whet_release(address, 1 << HEAP_MEMORY); }
