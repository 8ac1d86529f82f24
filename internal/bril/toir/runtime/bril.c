/* Run-time support for Bril programs in native code: arguments, printing and
   errors, all as in the reference interpreter. */
#define _GNU_SOURCE
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

void bril_main(void);

static char **arguments;
static int argument_count;

/* Output has a buffer of its own, since stdio would take longer than the program. */
static char output[1 << 16];
static size_t output_length;
static int is_terminal;

/* flush reports whether all was written. */
static int flush(void) {
  size_t length = output_length;
  output_length = 0;
  return fwrite(output, 1, length, stdout) == length && !fflush(stdout);
}

__attribute__((noreturn, format(printf, 1, 2))) static void fail(const char *format, ...) {
  va_list values;
  va_start(values, format);
  flush();
  fputs("error: ", stderr);
  vfprintf(stderr, format, values);
  fputc('\n', stderr);
  _Exit(2);
}

void bril_fail_division(int64_t divisor) {
  (void)divisor;
  fail("division by zero");
}

void bril_fail_result(int64_t unused) {
  (void)unused;
  fail("non-void function doesn't return anything");
}

void bril_fail_speculation(int64_t depth) {
  if (depth > 0) fail("call or ret not allowed during speculation");
  fail("commit or abort in non-speculative state");
}

void bril_fail_variable(const char *name) { fail("undefined variable %s", name); }

void bril_fail_character(int64_t n) { fail("value %" PRId64 " cannot be converted to char", n); }

void bril_fail_recursion(int64_t depth) { fail("stack overflow: runaway recursion, %" PRId64 " calls deep", depth); }

void bril_fail_allocation(int64_t count) {
  if (count <= 0) fail("must allocate a positive amount of memory: %" PRId64 " <= 0", count);
  fail("cannot allocate %" PRId64 " entries", count);
}

/* Printing. */

/* No value takes more. */
enum { LONGEST_VALUE = 64 };

static void put_byte(int byte) { output[output_length++] = (char)byte; }

static void flush_or_fail(void) {
  if (!flush()) fail("cannot write the output: %s", strerror(errno));
}

/* end_value leaves room for the next. */
static void end_value(int separator) {
  put_byte(separator);
  if (output_length > sizeof output - LONGEST_VALUE || (is_terminal && separator == '\n')) flush_or_fail();
}

static void put(const char *text, int separator) {
  while (*text) put_byte(*text++);
  end_value(separator);
}

void bril_print_nothing(void) { end_value('\n'); }

void bril_print_bool(int value, int separator) { put(value ? "true" : "false", separator); }

void bril_print_pointer(void *pointer, int separator) {
  (void)pointer;
  put("[object Object]", separator);
}

void bril_print_int(int64_t n, int separator) {
  char buffer[24], *start = buffer + sizeof buffer;
  uint64_t rest = n < 0 ? -(uint64_t)n : (uint64_t)n;
  *--start = 0;
  do *--start = (char)('0' + rest % 10);
  while (rest /= 10);
  if (n < 0) *--start = '-';
  put(start, separator);
}

void bril_print_char(uint32_t c, int separator) {
  int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
  put_byte((more ? 0xff80 >> more & 0xff : 0) | c >> 6 * more);
  while (more--) put_byte(0x80 | (c >> 6 * more & 0x3f));
  end_value(separator);
}

enum { PLACES = 17, ALL_PLACES = 1074 };

/* printf rounds a tie to even, and JavaScript rounds it up. A binary fraction
   ends in 25 or 75, so they differ only when the last digit is a 2. */
static void round_tie_up(char *text, const char *format, double x) {
  char exact[ALL_PLACES + 32], *last = strchr(text, '.') + PLACES;
  if (*last != '2') return;
  snprintf(exact, sizeof exact, format, ALL_PLACES, x);
  const char *tail = strchr(exact, '.') + PLACES;
  if (!strncmp(tail, "25", 2) && strspn(tail + 2, "0") == ALL_PLACES - PLACES - 1) *last = '3';
}

void bril_print_float(double x, int separator) {
  /* Where |log10 |x|| rounds to 10 or more. */
  const double smallest_fixed = 1.0000000000000021e-10, smallest_exponent = 9999999999.99998;
  if (isnan(x)) {
    put("NaN", separator);
    return;
  }
  if (signbit(x)) put_byte('-');
  if (isinf(x = fabs(x))) {
    put("Infinity", separator);
    return;
  }
  const char *format = (x != 0 && x < smallest_fixed) || x >= smallest_exponent ? "%.*e" : "%.*f";
  char text[48];
  snprintf(text, sizeof text, format, PLACES, x);
  round_tie_up(text, format, x);
  char *exponent = strchr(text, 'e');
  if (exponent && exponent[2] == '0') memmove(exponent + 2, exponent + 3, 2);
  put(text, separator);
}

/* Arguments. */

void bril_expect_arguments(int count) {
  if (count != argument_count) fail("mismatched main argument arity: expected %d; got %d", count, argument_count);
}

static int parse_float(const char *text, double *x) {
  char *end;
  *x = strtod(text, &end);
  return end != text && !*end && (!text[strspn(text, " +-.eE0123456789")] || strstr(text, "Infinity"));
}

static int parse_int(const char *text, int64_t *n) {
  int base = 10;
  if (text[0] == '0' && text[1] && strchr("xXoObB", text[1])) {
    base = strchr("xX", text[1]) ? 16 : strchr("oO", text[1]) ? 8 : 2;
    text += 2;
  }
  char *end;
  errno = 0;
  *n = strtoll(text, &end, base);
  if (end != text && !*end) return !errno;
  double x;
  if (base != 10 || !parse_float(text, &x) || !(fabs(x) < 0x1p63)) return 0;
  *n = (int64_t)x;
  return (double)*n == x;
}

int64_t bril_read_int(void) {
  int64_t n;
  if (!parse_int(*++arguments, &n)) fail("int argument to main must be a 64-bit integer; got %s", *arguments);
  return n;
}

double bril_read_float(void) {
  double x;
  if (!parse_float(*++arguments, &x)) fail("float argument to main must not be 'NaN'; got %s", *arguments);
  return x;
}

int bril_read_bool(void) {
  const char *text = *++arguments;
  if (strcmp(text, "true") && strcmp(text, "false")) fail("boolean argument to main must be 'true'/'false'; got %s", text);
  return *text == 't';
}

uint32_t bril_read_char(void) {
  const unsigned char *text = (const unsigned char *)*++arguments;
  size_t more = (*text >= 0xc0) + (*text >= 0xe0) + (*text >= 0xf0);
  if (strlen(*arguments) != more + 1) fail("char argument to main must have one character; got %s", *arguments);
  uint32_t c = more ? *text & 0x3f >> more : *text;
  while (more--) c = c << 6 | (*++text & 0x3f);
  return c;
}

/* The program runs on a stack of its own, since Bril programs recurse where
   others loop. Pages cost nothing until they are touched. */

enum { GUARD_SIZE = 1 << 20, SMALLEST_STACK = 8 << 20 };

static char *stack;

static void report_fault(int signal, siginfo_t *info, void *context) {
  (void)signal, (void)context;
  if ((uintptr_t)info->si_addr - (uintptr_t)stack < GUARD_SIZE) fail("stack overflow: runaway recursion");
  fail("invalid memory access; `whet run` finds the instruction");
}

static void catch_faults(void) {
  static char handler_stack[1 << 17];
  sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
  struct sigaction action = {.sa_sigaction = report_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigaction(SIGSEGV, &action, NULL);
  sigaction(SIGBUS, &action, NULL);
}

int main(int argc, char **argv) {
  arguments = argv, argument_count = argc - 1, is_terminal = isatty(STDOUT_FILENO);
  size_t size = (size_t)1 << 30;
  while ((stack = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) == MAP_FAILED)
    if ((size /= 2) < SMALLEST_STACK) fail("cannot allocate a stack: %s", strerror(errno));
  mprotect(stack, GUARD_SIZE, PROT_NONE);
  catch_faults();

  static ucontext_t caller, program;
  getcontext(&program);
  program.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
  program.uc_link = &caller;
  makecontext(&program, bril_main, 0);
  swapcontext(&caller, &program);
  flush_or_fail();
  return 0;
}
