#include "probe/binary.h"
#include "unit.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { DWARF_BP = 6, DWARF_SP = 7, DWARF_IP = 16 };

static void assert_saved(Dwarf_Frame *frame, int number, wh_place place) {
    Dwarf_Op room[3], *ops = NULL;
    size_t count = 0;
    assert_int_equal(dwarf_frame_register(frame, number, room, &ops, &count), 0);
    bool in_frame = count && ops->atom == DW_OP_call_frame_cfa &&
                    (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst));
    assert_int_equal(place.base == WH_FROM_FRAME, in_frame);
    if (in_frame)
        assert_int_equal(place.offset, count == 1 ? 0 : (int32_t)ops[1].number);
}

/* False if the frame is found by an expression. */
static bool assert_frame(Dwarf_Frame *frame, wh_place place) {
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count != 1 || ops->atom != DW_OP_bregx)
        return false;
    assert_int_equal(place.base == WH_FROM_SP, ops->number == DWARF_SP);
    assert_int_equal(place.base == WH_FROM_BP, ops->number == DWARF_BP);
    assert_int_equal(place.offset, (int32_t)ops->number2);
    return true;
}

TEST(the_c_librarys_call_frames_are_as_libdw_reads_them) {
    WH_AUTO(wh_functions_free) wh_functions functions = {0};
    Dl_info library;
    size_t compared = 0;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library));
    int file = open(library.dli_fname, O_RDONLY);
    wh_binary *binary = wh_binary_open(dup(file), "libc");
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
    for (uint64_t address = 0; address < 2 << 20; address += 61) {
        Dwarf_Frame *frame = NULL;
        if (dwarf_cfi_addrframe(cfi, address, &frame) != 0)
            continue;
        wh_unwind_rule rule = wh_binary_rule(binary, address, &functions);
        compared += assert_frame(frame, rule.frame);
        assert_saved(frame, DWARF_IP, rule.return_address);
        assert_saved(frame, DWARF_BP, rule.saved_bp);
        free(frame);
    }
    assert_true(compared > 10000);
    dwarf_cfi_end(cfi);
    elf_end(elf);
    wh_binary_close(binary);
    close(file);
}
