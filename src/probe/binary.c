#include "probe/binary.h"

#include "probe/cfi.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { MOST_BUILD_ID = 20 };
#define DELETED " (deleted)"

typedef struct {
    uint64_t address;
    const char *name;
    bool global;
} symbol;

struct wh_binary {
    int files[2];
    Elf *elves[2]; /* The binary, and its separate symbols if they are installed. */
    char name[64], identity[2 * MOST_BUILD_ID + 24];
    wh_cfi cfi;
    WH_LIST(symbol) symbols;
    void *image;
};

/* From the address to the end of the first segment of that type that holds it. */
static wh_slice read_segment(Elf *elf, uint32_t type, uint64_t address) {
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        uint64_t skipped = address - header.p_vaddr;
        if (header.p_type != type || skipped >= header.p_filesz)
            continue;
        Elf_Data *data = elf_getdata_rawchunk(elf, (int64_t)(header.p_offset + skipped),
                                              header.p_filesz - skipped, ELF_T_BYTE);
        return data ? (wh_slice){data->d_buf, data->d_size} : (wh_slice){0};
    }
    return (wh_slice){0};
}

static void read_cfi(wh_cfi *cfi, Elf *elf) {
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++)
        if (header.p_type == PT_GNU_EH_FRAME)
            cfi->index_address = header.p_vaddr;
    cfi->index = read_segment(elf, PT_GNU_EH_FRAME, cfi->index_address);
    cfi->frames_address = wh_cfi_frames_address(cfi);
    if (cfi->frames_address)
        cfi->frames = read_segment(elf, PT_LOAD, cfi->frames_address);
}

static int compare_symbols(const void *left, const void *right) {
    const symbol *a = left, *b = right;
    if (a->address != b->address || a->global != b->global)
        return a->address != b->address ? WH_COMPARE(a->address, b->address)
                                        : b->global - a->global;
    return strlen(a->name) != strlen(b->name) ? WH_COMPARE(strlen(a->name), strlen(b->name))
                                              : strcmp(a->name, b->name);
}

static void read_symbols(wh_binary *self, Elf *elf) {
    /* A sound file has one of each kind. Many that overlap could take any amount of memory. */
    size_t tables = 0;
    for (Elf_Scn *section = NULL; elf && tables < 2 && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Sym entry;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        tables++;
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
            const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
            if (name && *name && entry.st_value && entry.st_shndx != SHN_UNDEF &&
                WH_PUSH(&self->symbols,
                        (symbol){entry.st_value, name, header.sh_type == SHT_DYNSYM}) != WH_OK)
                return;
        }
    }
}

static void identify(wh_binary *self) {
    const void *id = NULL;
    ssize_t length = dwelf_elf_gnu_build_id(*self->elves, &id);
    char path[128];
    snprintf(self->identity, sizeof self->identity, "%s", self->name);
    for (ssize_t i = 0; i < WH_MIN(length, MOST_BUILD_ID); i++)
        snprintf(self->identity + 2 * i, 3, "%02x", ((const uint8_t *)id)[i]);
    snprintf(path, sizeof path, "/usr/lib/debug/.build-id/%.2s/%s.debug", self->identity,
             self->identity + 2);
    self->files[1] = length > 1 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    self->elves[1] = self->files[1] >= 0 ? elf_begin(self->files[1], ELF_C_READ, NULL) : NULL;
}

static wh_binary *finish(wh_binary *self, const char *name) {
    if (elf_kind(*self->elves) != ELF_K_ELF || gelf_getclass(*self->elves) != ELFCLASS64) {
        wh_binary_close(self);
        return NULL;
    }
    /* A server often outlives an upgrade of its files. */
    size_t mark = wh_text_ends_with(name, DELETED) ? strlen(DELETED) : 0;
    snprintf(self->name, sizeof self->name, "%.*s", (int)(strlen(name) - mark), name);
    identify(self);
    read_cfi(&self->cfi, *self->elves);
    read_symbols(self, self->elves[0]);
    read_symbols(self, self->elves[1]);
    WH_SORT(self->symbols.items, self->symbols.count, compare_symbols);
    return self;
}

/* Read, not mapped: a file that is cut short must not fault whorl. */
wh_binary *wh_binary_open(int file, const char *name) {
    wh_binary *self = calloc(1, sizeof *self);
    elf_version(EV_CURRENT);
    if (!self) {
        close(file);
        return NULL;
    }
    *self = (wh_binary){{file, -1}, {elf_begin(file, ELF_C_READ, NULL)}};
    return finish(self, name);
}

wh_binary *wh_binary_open_vdso(void) {
    const Elf64_Ehdr *header =
        (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
    size_t size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;
    wh_binary *self = size ? calloc(1, sizeof *self) : NULL;
    if (!self)
        return NULL;
    elf_version(EV_CURRENT);
    *self = (wh_binary){{-1, -1}, .image = malloc(size)};
    *self->elves = self->image ? elf_memory(memcpy(self->image, header, size), size) : NULL;
    return finish(self, "vdso");
}

void wh_binary_close(wh_binary *self) {
    if (!self)
        return;
    for (size_t i = 0; i < 2; i++) {
        elf_end(self->elves[i]);
        if (self->files[i] >= 0)
            close(self->files[i]);
    }
    wh_list_free(&self->symbols);
    free(self->image);
    free(self);
}

bool wh_binary_address_of(const wh_binary *self, uint64_t offset, uint64_t *address) {
    GElf_Phdr header;
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    for (int i = 0; gelf_getphdr(*self->elves, i, &header); i++)
        if (header.p_type == PT_LOAD && header.p_flags & PF_X && offset + page > header.p_offset &&
            offset < header.p_offset + header.p_filesz) {
            *address = offset + header.p_vaddr - header.p_offset;
            return true;
        }
    return false;
}

uint64_t wh_binary_symbol(const wh_binary *self, const char *name) {
    for (size_t i = 0; i < self->symbols.count; i++)
        if (self->symbols.items[i].global && strcmp(self->symbols.items[i].name, name) == 0)
            return self->symbols.items[i].address;
    return 0;
}

static const char *name_at(const wh_binary *self, uint64_t address) {
    size_t low = 0, high = self->symbols.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        *(self->symbols.items[middle].address < address ? &low : &high) =
            middle + (self->symbols.items[middle].address < address);
    }
    return low < self->symbols.count && self->symbols.items[low].address == address
               ? self->symbols.items[low].name
               : NULL;
}

wh_unwind_rule wh_binary_rule(wh_binary *self, uint64_t address, wh_functions *functions) {
    wh_unwind_rule rule;
    char key[128], unnamed[128];
    uint64_t start = wh_cfi_rule(&self->cfi, address, &rule);
    const char *name = name_at(self, start);
    snprintf(key, sizeof key, "%s+%llx", self->identity, (unsigned long long)start);
    snprintf(unnamed, sizeof unnamed, "%s+0x%llx", self->name, (unsigned long long)start);
    rule.named = wh_functions_add(functions, key, name ? name : unnamed, &rule.function);
    return rule;
}
