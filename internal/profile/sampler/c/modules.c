// Finding the executable or library that holds an address. The loader's list is read
// as a debugger would, since dl_iterate_phdr takes a lock.
#include <link.h>
#include <sys/auxv.h>

#include "sampler.h"

static bool has_path(const char *recorded, const char *path) {
  int i = 0;
  while (i < PATH_SIZE - 1 && recorded[i] == path[i] && path[i])
    i++;
  return i == PATH_SIZE - 1 || recorded[i] == path[i];
}

// Module 0 stands for no file, and module 1 is the executable, whose path is empty.
// Threads that meet a library at the same moment may each give it a number.
static uint64_t number_module(const char *path) {
  if (!*path)
    return 1;
  for (uint32_t number = 2; number < recording->module_count && number < MAX_MODULES; number++)
    if (has_path(recording->modules[number], path))
      return number;
  uint32_t number = recording->module_count++;
  if (number >= MAX_MODULES)
    return 0;
  for (int i = 0; i < PATH_SIZE - 1 && path[i]; i++)
    recording->modules[number][i] = path[i];
  return number;
}

static const Elf64_Phdr *segments_of(const struct link_map *module, size_t *count) {
  if (!module->l_prev) {
    *count = getauxval(AT_PHNUM);
    return (const Elf64_Phdr *)getauxval(AT_PHDR);
  }
  uintptr_t magic;
  if (!read_word(&(struct walk){0}, module->l_addr, &magic) || (uint32_t)magic != 0x464c457f) {
    *count = 0;
    return NULL;
  }
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)module->l_addr;
  *count = header->e_phnum;
  return (const Elf64_Phdr *)(module->l_addr + header->e_phoff);
}

// find_module gives an address's place, and returns its module's .eh_frame_hdr if it has one.
static const uint8_t *find_module(uintptr_t address, uint64_t *place) {
  *place = UNKNOWN_CODE;
  const struct link_map *nearest = NULL;
  for (const struct link_map *module = _r_debug.r_map; module && _r_debug.r_state != RT_DELETE; module = module->l_next)
    if (module->l_addr <= address && (!nearest || module->l_addr > nearest->l_addr))
      nearest = module;
  if (!nearest)
    return NULL;
  size_t count;
  const Elf64_Phdr *segments = segments_of(nearest, &count);
  const uint8_t *table = NULL;
  bool is_inside = false;
  address -= nearest->l_addr;
  for (size_t i = 0; i < count; i++) {
    is_inside |= segments[i].p_type == PT_LOAD && address - segments[i].p_vaddr < segments[i].p_memsz;
    if (segments[i].p_type == PT_GNU_EH_FRAME)
      table = (const uint8_t *)(nearest->l_addr + segments[i].p_vaddr);
  }
  uint64_t number = is_inside ? number_module(nearest->l_name) : 0;
  if (number == 0)
    return NULL;
  *place = number << MODULE_SHIFT | address;
  return table;
}
