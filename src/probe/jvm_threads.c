#include "probe/jvm_threads.h"

enum { WORD = 8, MOST_THREADS = 1 << 16, LOCK_STACK_DEPTH = 8 };
/* The owner of a monitor that was inflated while another thread held its object. */
enum { ANONYMOUS = 1 };
/* JVMTI's bits for alive, waiting, indefinitely and parked. */
enum { PARKED = 0x1 | 0x80 | 0x10 | 0x200 };
/* The low bits of an object's mark, when the rest is the address of its monitor. */
enum { HAS_MONITOR = 2 };

bool wh_jvm_threads_known(const wh_jvm_threads *self) {
    for (wh_jvm_field field = WH_JVM_FOR_LOCKS; field < WH_JVM_OF_SOME_RELEASES; field++)
        if (!wh_jvm_has(self->tables, field))
            return false;
    return true;
}

uint64_t wh_jvm_thread_at(const wh_jvm_threads *self, size_t index) {
    const wh_jvm_tables *tables = self->tables;
    uint64_t list = wh_jvm_read_field(tables, 0, WH_JVM_THREADS);
    if (index >= MOST_THREADS || index >= wh_jvm_read_field(tables, list, WH_JVM_THREADS_LENGTH))
        return 0;
    return wh_jvm_read_word(tables,
                            wh_jvm_read_field(tables, list, WH_JVM_THREADS_ITEMS) + index * WORD);
}

/* A handle is the address of a reference. */
static uint64_t resolve(const wh_jvm_tables *tables, uint64_t address, wh_jvm_field handle) {
    return wh_jvm_read_word(tables,
                            wh_jvm_read_word(tables, address + tables->fields[handle].offset));
}

/* By release and locking mode, it is the JavaThread, the Thread's id, or a place in its stack. If
 * it is anonymous, the owner is the thread that has the monitor's object on its lock stack. */
static uint64_t monitor_owner(const wh_jvm_threads *self, uint64_t monitor) {
    uint64_t owner = wh_jvm_read_field(self->tables, monitor, WH_JVM_MONITOR_OWNER);
    if (owner != ANONYMOUS)
        return owner;
    uint64_t place = wh_jvm_read_field(self->tables, monitor, WH_JVM_MONITOR_STACK_LOCKER);
    return place                ? place
           : self->heap.colored ? monitor | HAS_MONITOR
                                : resolve(self->tables, monitor, WH_JVM_MONITOR_OBJECT);
}

/* An idle pool parks on a Condition or a queue, and those have no owner. */
static uint64_t parked_for(wh_jvm_threads *self, uint64_t thread) {
    wh_java_heap *heap = &self->heap;
    uint64_t object = resolve(self->tables, thread, WH_JVM_THREAD_OBJECT),
             blocker = wh_java_read(heap, object, WH_JAVA_THREAD_BLOCKER),
             owner = wh_java_read(heap, blocker, WH_JAVA_LOCK_OWNER);
    if (!owner)
        return 0;
    uint64_t holder = wh_java_read(heap, object, WH_JAVA_THREAD_HOLDER),
             status = holder ? wh_java_read(heap, holder, WH_JAVA_HOLDER_STATUS)
                             : wh_java_read(heap, object, WH_JAVA_THREAD_STATUS);
    return status == PARKED ? wh_java_read(heap, owner, WH_JAVA_THREAD_ADDRESS) : 0;
}

static void mark_lock_stack(const wh_jvm_threads *self, wh_lock_wait *wait) {
    const wh_jvm_tables *tables = self->tables;
    uint64_t offset = tables->fields[WH_JVM_THREAD_LOCK_STACK].offset,
             top = wh_jvm_read_field(tables, wait->thread + offset, WH_JVM_LOCK_STACK_TOP);
    /* The top is an offset from the thread. */
    offset += tables->fields[WH_JVM_LOCK_STACK_BASE].offset;
    for (size_t i = 0; i < LOCK_STACK_DEPTH && offset < top; i++, offset += WORD) {
        uint64_t object = wh_jvm_read_word(tables, wait->thread + offset);
        wh_lock_wait_mark(wait, self->heap.colored ? wh_jvm_read_word(tables, object) : object, 1);
    }
}

static wh_registers last_java_frame(const wh_jvm_tables *tables, uint64_t thread) {
    uint64_t anchor = thread + tables->fields[WH_JVM_THREAD_ANCHOR].offset,
             ip = wh_jvm_read_field(tables, anchor, WH_JVM_ANCHOR_IP),
             sp = wh_jvm_read_field(tables, anchor, WH_JVM_ANCHOR_SP);
    return (wh_registers){ip ? ip : wh_jvm_read_word(tables, sp - WORD), sp,
                          wh_jvm_read_field(tables, anchor, WH_JVM_ANCHOR_BP)};
}

bool wh_jvm_thread_wait(wh_jvm_threads *self, uint64_t thread, wh_lock_wait *wait) {
    const wh_jvm_tables *tables = self->tables;
    if (!self->heap.tables)
        wh_java_heap_open(&self->heap, tables);
    uint64_t monitor = wh_jvm_read_field(tables, thread, WH_JVM_THREAD_MONITOR),
             owner = monitor ? monitor_owner(self, monitor) : parked_for(self, thread);
    if (!owner)
        return false;
    uint64_t native = wh_jvm_read_field(tables, thread, WH_JVM_THREAD_NATIVE),
             stack_end = wh_jvm_read_field(tables, thread, WH_JVM_THREAD_STACK_END),
             stack_size = wh_jvm_read_field(tables, thread, WH_JVM_THREAD_STACK_SIZE);
    *wait = (wh_lock_wait){thread, (pid_t)wh_jvm_read_field(tables, native, WH_JVM_NATIVE_ID),
                           monitor ? WH_MONITOR : WH_CONCURRENT_LOCK, owner,
                           .registers = last_java_frame(tables, thread)};
    wh_lock_wait_mark(wait, thread, 1);
    wh_lock_wait_mark(wait, stack_end - stack_size, stack_size);
    wh_lock_wait_mark(wait, wh_jvm_read_field(tables, thread, WH_JVM_THREAD_OWNER_ID), 1);
    mark_lock_stack(self, wait);
    return true;
}

void wh_jvm_thread_put_name(wh_buffer *out, wh_jvm_threads *self, uint64_t thread) {
    uint64_t object = resolve(self->tables, thread, WH_JVM_THREAD_OBJECT);
    wh_java_put_string(out, &self->heap, wh_java_read(&self->heap, object, WH_JAVA_THREAD_NAME));
}
