// The calls by which a program's constructors name its kernels and variables.
#include <search.h>

#include "runtime.h"

// What a compiler passes to __cudaRegisterFatBinary.
struct wrapper {
  uint32_t magic, version;
  const void *data;
};

// A stand-in library lists what whet made of each fat binary in the executable. standin.go mirrors this.
struct whet_translation {
  uint64_t hash;
  const struct whet_module *module; // null ends the list
};
extern const struct whet_translation whet_translations[] __attribute__((weak));

// A registered kernel or variable.
struct registration {
  const void *host_address;
  struct CUkern_st function;
  const struct whet_variable *variable;
  // The variable's first value is these bytes and then zeros.
  char *initial;
  size_t initial_size;
};

static pthread_rwlock_t registrations_lock = PTHREAD_RWLOCK_INITIALIZER;
static void *registrations;

static int compare_registrations(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const struct registration *)left)->host_address;
  uintptr_t b = (uintptr_t)((const struct registration *)right)->host_address;
  return (a > b) - (a < b);
}

static void save_initial_value(struct registration *entry) {
  const char *bytes = entry->variable->address;
  size_t size = entry->variable->size;
  while (size > 0 && !bytes[size - 1])
    size--;
  if (size > 0 && (entry->initial = malloc(size)))
    memcpy(entry->initial, bytes, entry->initial_size = size);
}

static void restore_variable(const void *node, VISIT visit, int depth) {
  (void)depth;
  const struct registration *entry = *(struct registration *const *)node;
  if (!entry->variable || (visit != postorder && visit != leaf))
    return;
  // Only changed bytes are written, since a constant may be read-only.
  char *bytes = entry->variable->address;
  for (size_t i = 0; i < entry->variable->size; i++) {
    char initial = i < entry->initial_size ? entry->initial[i] : 0;
    if (bytes[i] != initial)
      bytes[i] = initial;
  }
}

void whet_restore_variables(void) {
  pthread_rwlock_rdlock(&registrations_lock);
  twalk(registrations, restore_variable);
  pthread_rwlock_unlock(&registrations_lock);
}

// The latest registration wins, since a library may be loaded where another was.
static void add_registration(const struct whet_module *module, const void *host_address, const struct whet_kernel *kernel,
                             const struct whet_variable *variable) {
  struct registration *entry = calloc(1, sizeof *entry);
  if (!entry)
    return;
  entry->host_address = host_address;
  entry->variable = variable;
  entry->function.kernel = kernel;
  entry->function.is_checked = module->checked;
  if (variable)
    save_initial_value(entry);
  if (kernel && kernel->static_shared_size < MAX_SHARED)
    entry->function.max_dynamic_shared = MAX_SHARED - kernel->static_shared_size;
  pthread_rwlock_wrlock(&registrations_lock);
  struct registration **node = tsearch(entry, &registrations, compare_registrations);
  if (node)
    *node = entry;
  pthread_rwlock_unlock(&registrations_lock);
}

static struct registration *find_registration(const void *host_address) {
  pthread_rwlock_rdlock(&registrations_lock);
  struct registration **node = tfind(&(struct registration){.host_address = host_address}, &registrations, compare_registrations);
  struct registration *entry = node ? *node : NULL;
  pthread_rwlock_unlock(&registrations_lock);
  return entry;
}

cudaKernel_t whet_find_kernel(const void *host_function) {
  struct registration *entry = find_registration(host_function);
  return entry && entry->function.kernel ? &entry->function : NULL;
}

const struct whet_variable *whet_find_variable(const void *host_variable) {
  struct registration *entry = find_registration(host_variable);
  return entry ? entry->variable : NULL;
}

// FNV-1a of a container, whose header gives its own size and its body's.
static uint64_t hash_container(const unsigned char *container) {
  uint16_t header_size;
  uint64_t body_size, hash = 0xcbf29ce484222325;
  memcpy(&header_size, container + 6, sizeof header_size);
  memcpy(&body_size, container + 8, sizeof body_size);
  for (uint64_t i = 0; i < header_size + body_size; i++)
    hash = (hash ^ container[i]) * 0x100000001b3;
  return hash;
}

// A handle is the module itself.
void **__cudaRegisterFatBinary(const struct wrapper *wrapper) {
  const struct whet_module *module = wrapper->data;
  if (module->magic == WHET_MODULE_MAGIC)
    return (void **)module;
  uint64_t hash = hash_container(wrapper->data);
  for (const struct whet_translation *entry = whet_translations; entry && entry->module; entry++)
    if (entry->hash == hash)
      return (void **)entry->module;
  fputs("whet: this program holds GPU code that whet has not compiled, in an object from nvcc or a library that it loaded\n", stderr);
  exit(1);
}

void __cudaRegisterFatBinaryEnd(void **handle) { (void)handle; }

void __cudaUnregisterFatBinary(void **handle) { (void)handle; }

char __cudaInitModule(void **handle) { return handle != NULL; }

// Callers pass more arguments to these three, which say nothing that the module does not.

void __cudaRegisterFunction(const struct whet_module *module, const void *host_function, const char *unused, const char *name) {
  (void)unused;
  for (uint64_t i = 0; i < module->kernel_count; i++)
    if (!strcmp(module->kernels[i].name, name))
      add_registration(module, host_function, &module->kernels[i], NULL);
}

static const struct whet_variable *adopt_variable(const struct whet_module *module, const char *name, enum whet_memory kind) {
  for (uint64_t i = 0; i < module->variable_count; i++) {
    const struct whet_variable *variable = &module->variables[i];
    if (!strcmp(variable->name, name)) {
      whet_adopt(variable->address, variable->size, kind);
      return variable;
    }
  }
  return NULL;
}

void __cudaRegisterVar(const struct whet_module *module, const void *host_variable, const char *unused, const char *name) {
  (void)unused;
  add_registration(module, host_variable, NULL, adopt_variable(module, name, DEVICE_VARIABLE));
}

void __cudaRegisterManagedVar(const struct whet_module *module, void **host_pointer, const char *unused, const char *name) {
  (void)unused;
  const struct whet_variable *variable = adopt_variable(module, name, MANAGED_VARIABLE);
  if (variable) {
    *host_pointer = variable->address;
    add_registration(module, variable->address, NULL, variable);
  }
}
