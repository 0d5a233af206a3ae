#include "recorder/preload/weak_references.h"

#include <link.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers. */
static uintptr_t entry_of(const struct link_map *module, Elf64_Sxword tag) {
    for (const Elf64_Dyn *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag) return entry->d_un.d_val;
    return 0;
}

/* On some processors the loader leaves these addresses relative to the module. */
static const void *table_of(const struct link_map *module, Elf64_Sxword tag) {
    const uintptr_t address = entry_of(module, tag);
    return (const void *)(address < module->l_addr ? module->l_addr + address : address);
}

/* The loader may have made the page read-only. */
static void clear(void **reference) {
    const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    if (mprotect((void *)((uintptr_t)reference & -page), page, PROT_READ | PROT_WRITE) == 0)
        *reference = NULL;
}

static void clear_in(const struct link_map *module, tc_reference_test *is_missing) {
    const Elf64_Rela *relocations = table_of(module, DT_RELA);
    const Elf64_Sym *symbols = table_of(module, DT_SYMTAB);
    const char *names = table_of(module, DT_STRTAB);
    const size_t count = entry_of(module, DT_RELASZ) / sizeof *relocations;
    /* The first ones name no symbol. */
    for (size_t i = entry_of(module, DT_RELACOUNT); i < count; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF) continue;
        void **reference = (void **)(module->l_addr + relocations[i].r_offset);
        if (*reference && is_missing(names + symbol->st_name, *reference)) clear(reference);
    }
}

/* NOLINTEND(performance-no-int-to-ptr) */

void tc_clear_weak_references(tc_reference_test *is_missing) {
    static const struct link_map *_Atomic last_seen;
    const struct link_map *last = _r_debug.r_map;
    while (last && last->l_next)
        last = last->l_next;
    if (last == last_seen) return;
    for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next)
        clear_in(module, is_missing);
    last_seen = last;
}
