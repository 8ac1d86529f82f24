// The device's printf, assert and clock.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "whet_threads.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

// Arguments lie one after another, each aligned to its size.
static void take(const char **arguments, void *value, size_t size) {
  *arguments += -(uintptr_t)*arguments % size;
  memcpy(value, *arguments, size);
  *arguments += size;
}

// Prints the next argument, if the conversion that ends the specification takes one.
static bool print_argument(const char *specification, char conversion, const char **arguments) {
  union {
    int word;
    long long wide;
    double real;
    void *pointer;
  } value;
  if (strchr("aAeEfFgG", conversion)) {
    take(arguments, &value, sizeof value.real);
    printf(specification, value.real);
  } else if (strchr("ps", conversion)) {
    take(arguments, &value, sizeof value.pointer);
    printf(specification, value.pointer);
  } else if (!strchr("cdiouxX", conversion)) {
    fputs(conversion == '%' ? "%" : specification, stdout);
    return false;
  } else if (conversion != 'c' && strpbrk(specification, "ljzt")) {
    take(arguments, &value, sizeof value.wide);
    printf(specification, value.wide);
  } else {
    take(arguments, &value, sizeof value.word);
    printf(specification, value.word);
  }
  return true;
}

// Returns the number of arguments, as CUDA's does.
int whet_printf(const char *format, const char *arguments) {
  if (!format)
    return -1;
  int count = 0;
  flockfile(stdout);
  while (*format) {
    if (*format != '%') {
      putc_unlocked(*format++, stdout);
      continue;
    }
    char specification[64] = {*format++};
    size_t length = 1;
    for (; *format && strchr("#0123456789+- .*hljzt", *format) && length < sizeof specification - 16; format++) {
      int number;
      if (*format != '*') {
        specification[length++] = *format;
        continue;
      }
      take(&arguments, &number, sizeof number);
      count++;
      if (number < 0 && specification[length - 1] == '.')
        specification[--length] = '\0';
      else
        length += sprintf(specification + length, "%d", number);
    }
    if (*format) {
      specification[length] = *format;
      count += print_argument(specification, *format++, &arguments);
    }
  }
  funlockfile(stdout);
  return count;
}

void whet_assert_failed(const char *message, const char *file, uint32_t line, const char *function, uint32_t block_x,
                        uint32_t block_y, uint32_t block_z, uint32_t x, uint32_t y, uint32_t z) {
  fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file, line, function, block_x, block_y,
          block_z, x, y, z, message);
}

uint64_t whet_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
