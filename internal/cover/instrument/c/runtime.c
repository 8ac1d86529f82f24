// Gives each thread of an instrumented program counters of its own.
//
// They are a slab of the unit's file, mapped into memory, so nothing is written
// at exit and nothing is lost however the process ends. A lock on the slab's
// first byte keeps other processes away. It belongs to the open file, which the
// mapping keeps alive, so no descriptor stays open and the kernel releases it.
//
// A thread may first come here in a signal handler or in the program's own
// malloc, and the program may have its own open or write. So this calls the
// kernel directly, and does not allocate.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

// Each executable and library has its own copy, and a partial link may have brought one already.
#define ENTRY_POINT __attribute__((visibility("hidden"), weak))

// The kernel's usual limit on mappings is below MAX_SLABS.
enum { PAGE_BYTES = 4096, IDENTITY_BYTES = 48, MAX_SLABS = 1 << 16 };

// The compiler fills in all but the last three.
struct unit {
  const char *directory, *name, *unique_name, *header;
  // Takes the counts that cannot be kept.
  uint64_t *spare;
  int64_t header_size, slab_size;
  struct slab *_Atomic slabs;
  // The slabs of the file before this one were taken when last tried.
  _Atomic int32_t next_index;
  atomic_bool has_failed;
};

struct slab {
  struct unit *unit;
  uint64_t *counters;
  // The thread-local variable that points to the counters, or null if no thread has them.
  uint64_t **_Atomic slot;
  struct slab *next_of_unit, *next_of_thread;
};

static struct slab slabs[MAX_SLABS];
static _Atomic int64_t slab_count;
static _Thread_local struct slab *own_slabs;
static pthread_key_t thread_end;
static atomic_bool is_set_up, has_thread_end;
// Absolute, or empty if each unit's file lies where it was compiled.
static char chosen_directory[2 * PATH_MAX];

static void give_up(struct unit *unit, const char *reason, const char *advice) {
  if (atomic_exchange(&unit->has_failed, true))
    return;
  const char *parts[] = {"whet: warning: this run is not counted in ",
                         *chosen_directory ? chosen_directory : unit->directory,
                         *chosen_directory ? unit->unique_name : unit->name, ": ", reason, advice, "\n"};
  struct iovec message[sizeof parts / sizeof *parts];
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    message[i] = (struct iovec){(void *)parts[i], strlen(parts[i])};
  syscall(SYS_writev, STDERR_FILENO, message, sizeof parts / sizeof *parts);
}

static void give_up_on_error(struct unit *unit) {
  give_up(unit, strerror(errno), *chosen_directory ? "" : "; set WHET_COVER_DIR to count elsewhere");
}

static int64_t padded_header_size(const struct unit *unit) { return (unit->header_size + PAGE_BYTES - 1) & -PAGE_BYTES; }

static bool lock_byte(int file, int command, short type, int64_t offset) {
  return syscall(SYS_fcntl, file, command, &(struct flock){.l_type = type, .l_start = offset, .l_len = 1}) == 0;
}

static bool write_at(int file, const char *bytes, int64_t size, int64_t offset) {
  for (long written; size > 0; bytes += written, offset += written, size -= written)
    if ((written = syscall(SYS_pwrite64, file, bytes, size, offset)) < 0)
      return false;
  return true;
}

// Grows the file by real zeros, so that a full disk is an error here and not a fault later.
static bool extend(int file, int64_t start, int64_t end) {
  static char zeros[PAGE_BYTES];
  if (syscall(SYS_lseek, file, 0L, SEEK_END) < end && syscall(SYS_fallocate, file, 0, start, end - start) < 0) {
    if (errno != EOPNOTSUPP)
      return false;
    for (int64_t size; start < end; start += size)
      if (!write_at(file, zeros, size = (end - start - 1) % PAGE_BYTES + 1, start))
        return false;
  }
  return true;
}

// Writes the header of a new file, and refuses the file of another build.
static bool check_header(struct unit *unit, int file) {
  char identity[IDENTITY_BYTES];
  if (syscall(SYS_pread64, file, identity, sizeof identity, 0L) == sizeof identity && memcmp(identity, unit->header, sizeof identity)) {
    give_up(unit, "the file belongs to another build", "");
    return false;
  }
  int64_t end = padded_header_size(unit);
  return syscall(SYS_lseek, file, 0L, SEEK_END) >= end || (write_at(file, unit->header, unit->header_size, 0) && extend(file, unit->header_size, end));
}

static int open_file(struct unit *unit) {
  int directory = syscall(SYS_openat, AT_FDCWD, *chosen_directory ? chosen_directory : unit->directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (directory < 0)
    return -1;
  int file = syscall(SYS_openat, directory, *chosen_directory ? unit->unique_name : unit->name, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  syscall(SYS_close, directory);
  if (file >= 0 && !(lock_byte(file, F_OFD_SETLKW, F_WRLCK, 0) && check_header(unit, file) && lock_byte(file, F_OFD_SETLK, F_UNLCK, 0))) {
    syscall(SYS_close, file);
    return -1;
  }
  return file;
}

static void *map_free_slab(struct unit *unit, int file, void *address) {
  int64_t offset;
  while (!lock_byte(file, F_OFD_SETLK, F_WRLCK, offset = padded_header_size(unit) + unit->next_index++ * unit->slab_size))
    if (errno != EAGAIN && errno != EACCES)
      return MAP_FAILED;
  if (!extend(file, offset, offset + unit->slab_size))
    return MAP_FAILED;
  return (void *)syscall(SYS_mmap, address, unit->slab_size, PROT_READ | PROT_WRITE, MAP_SHARED | (address ? MAP_FIXED : 0), file, offset);
}

// Returns counters that nobody else has, at an address if one is given, or null.
static uint64_t *map_counters(struct unit *unit, void *address) {
  if (unit->has_failed)
    return NULL;
  // A handler that counts would wait for the lock on the header that its own thread holds.
  uint64_t all_signals = -1, earlier_signals;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &earlier_signals, sizeof all_signals);
  int file = open_file(unit);
  void *counters = file < 0 ? MAP_FAILED : map_free_slab(unit, file, address);
  if (counters == MAP_FAILED)
    give_up_on_error(unit);
  if (file >= 0)
    syscall(SYS_close, file);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &earlier_signals, NULL, sizeof all_signals);
  return counters == MAP_FAILED ? NULL : counters;
}

// Prefers a slab that a finished thread has left.
static struct slab *take_slab(struct unit *unit, uint64_t **slot) {
  for (struct slab *slab = unit->slabs; slab; slab = slab->next_of_unit) {
    uint64_t **nobody = NULL;
    if (!slab->slot && atomic_compare_exchange_strong(&slab->slot, &nobody, slot))
      return slab;
  }
  uint64_t *counters = map_counters(unit, NULL);
  if (!counters)
    return NULL;
  int64_t index = slab_count++;
  if (index >= MAX_SLABS) {
    give_up(unit, "it has too many threads", "");
    return NULL;
  }
  struct slab *slab = &slabs[index];
  *slab = (struct slab){unit, counters, slot, unit->slabs, NULL};
  while (!atomic_compare_exchange_weak(&unit->slabs, &slab->next_of_unit, slab))
    ;
  return slab;
}

// Destructors that run later in the thread attach again.
static void leave_slabs(void *unused) {
  (void)unused;
  for (struct slab *slab; (slab = own_slabs); slab->slot = NULL) {
    own_slabs = slab->next_of_thread;
    *slab->slot = NULL;
  }
}

// A child must not count in its parent's slabs. Its own go at the same addresses, which running functions hold.
static void replace_slabs(void) {
  int earlier_error = errno;
  int64_t count = slab_count < MAX_SLABS ? slab_count : MAX_SLABS;
  for (int64_t i = 0; i < count; i++)
    if (slabs[i].unit)
      slabs[i].unit->slabs = NULL;
  for (struct slab *slab = own_slabs; slab; slab = slab->next_of_thread) {
    struct unit *unit = slab->unit;
    if (!map_counters(unit, slab->counters))
      syscall(SYS_mmap, slab->counters, unit->slab_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0L);
    slab->next_of_unit = NULL;
    unit->slabs = slab;
  }
  errno = earlier_error;
}

static void choose_directory(const char *path) {
  char *end = chosen_directory;
  if (*path != '/' && syscall(SYS_getcwd, end, PATH_MAX - 1) > 0) {
    end += strlen(end);
    *end++ = '/';
  }
  // A path that is cut short here is too long to open.
  for (; *path && end < chosen_directory + sizeof chosen_directory - 2; *end++ = *path++)
    if (*path == '/')
      syscall(SYS_mkdirat, AT_FDCWD, chosen_directory, 0777);
  syscall(SYS_mkdirat, AT_FDCWD, chosen_directory, 0777);
  if (end[-1] != '/')
    *end = '/';
}

static void set_up(void) {
  if (is_set_up || atomic_exchange(&is_set_up, true))
    return;
  const char *path = secure_getenv("WHET_COVER_DIR");
  if (path && *path)
    choose_directory(path);
  has_thread_end = pthread_key_create(&thread_end, leave_slabs) == 0;
  pthread_atfork(NULL, NULL, replace_slabs);
}

// After dlclose, threads must not call into the library as they end.
__attribute__((destructor)) static void forget_threads(void) {
  if (atomic_exchange(&has_thread_end, false))
    pthread_key_delete(thread_end);
}

ENTRY_POINT uint64_t *__whet_cover_attach(struct unit *unit, uint64_t **slot) {
  int earlier_error = errno;
  // The C library may call back into the unit.
  *slot = unit->spare;
  set_up();
  struct slab *slab = take_slab(unit, slot);
  if (slab) {
    *slot = slab->counters;
    slab->next_of_thread = own_slabs;
    own_slabs = slab;
    if (has_thread_end)
      pthread_setspecific(thread_end, slab);
  }
  errno = earlier_error;
  return *slot;
}

// Makes sure of the unit's file, so that a unit that never runs is reported too.
ENTRY_POINT void __whet_cover_start(struct unit *unit) {
  int earlier_error = errno;
  set_up();
  int file = open_file(unit);
  if (file < 0)
    give_up_on_error(unit);
  else
    syscall(SYS_close, file);
  errno = earlier_error;
}
