"""Seeds for programs.c: a library, call frame information, and the memory of a small JVM."""
import struct
import subprocess

from support import need

CODE, MEMORY = 0x1000, 0x10000


def library(whorl) -> bytes:
    source = whorl.write("library.c", 'int total(int) __asm__("_ZN4shop5totalEi");\n'
                                      "int entry(int a) { return total(a) + 1; }\nint total(int a) { return a; }\n")
    subprocess.check_call([need("cc"), "-shared", "-fPIC", "-nostdlib", "-o", "library.so", source,
                           "-Wl,--build-id,-z,noseparate-code,-z,norelro,-z,max-page-size=16"], cwd=whorl.folder)
    return (whorl.folder / "library.so").read_bytes()


def call_frames(first: str = "41 0e10 8602 43 0d06 0a 44 0c0708 c6 41 0b") -> bytes:
    """An index, and the entries of a function that keeps a frame pointer, a PLT stub and a signal's frame."""
    index, entries = bytes.fromhex("01 1b 03 3b") + struct.pack("<II", 32, 3), b""
    for number, instructions in enumerate([first, "0f0b 7708 8000 3f 1a 3b 2a 33 24 22",
                                           "0f03 7708 06 1006 02 7710 1010 02 7718"]):
        common = bytes(4) + b"\1zR" + b"S" * (number == 2) + bytes.fromhex("00 01 78 10 01 03 0c0708 9001")
        own = struct.pack("<IIIB", len(common) + 8, CODE + 16 * number, 16, 0) + bytes.fromhex(instructions)
        index += struct.pack("<II", CODE + 16 * number, 36 + len(entries) + 4 + len(common))
        entries += b"".join(struct.pack("<I", len(entry)) + entry for entry in (common, own))
    return index + entries


# Each field is a word, in this order, unless a number of words follows it.
STRUCTURES = {
    "GrowableArrayBase": "_len", "CodeHeap": "_memory:2 _segmap:2 _log2_segment_size",
    "VirtualSpace": "_low_boundary _high_boundary", "HeapBlock::Header": "_used",
    "CodeBlob": "_name _size _frame_size _frame_complete_offset _code_begin",
    "GrowableArray<int>": "-:1 _data", "nmethod": "-:5 _method _verified_entry_point",
    "Method": "_constMethod", "ConstMethod": "_constants _name_index", "ConstantPool": "_pool_holder _length",
    "Klass": "_name _super _layout_helper", "Symbol": "_length _body[0]", "ThreadsList": "_length _threads",
    "JavaThread": "_threadObj _anchor:3 _current_pending_monitor _osthread _stack_base _stack_size _monitor_owner_id "
                  "_lock_stack",
    "OSThread": "_thread_id", "JavaFrameAnchor": "_last_Java_pc _last_Java_sp _last_Java_fp",
    "ObjectMonitor": "_owner _object _stack_locker", "LockStack": "_top _base[0]", "JVMFlag": "_name _addr"}
SIZES = {"HeapBlock": 8, "ConstantPool": 16, "JVMFlag": 16}
SEGMENT, PARKED, ANONYMOUS = 128, 0x291, 1


class Jvm:
    """Two threads, each in Shop.pay called from Shop.main. One wants a monitor, and the other a lock.

    Its classes describe their fields in a stream, as since Java 21, or else in an array."""

    def __init__(self, stream: bool):
        self.stream, self.memory, self.texts = stream, bytearray(12 * 8), {}
        statics = {**self.code_cache(), **self.threads(), "JVMFlag.numFlags": 1,
                   "JVMFlag.flags": self.words(self.text("UseCompressedOops"), self.words(1)),
                   **{f"Compressed{kind}.{name}": 0 for kind in ("Oops", "KlassPointers")
                      for name in ("_base", "_shift")}}
        rows = [(*name.split("."), 1, self.words(value)) for name, value in statics.items()]
        own = "_constants " + ("_fieldinfo_stream" if stream else "_fields _java_fields_count")
        for kind, fields in {**STRUCTURES, "InstanceKlass": f"-:3 {own}"}.items():
            offset = 0
            for name, _, length in (field.partition(":") for field in fields.split()):
                rows += [(kind, name, 0, offset)] * (name != "-")
                offset += 8 * int(length or 1)
        structs = self.words(*(word for kind, name, *rest in rows
                               for word in (self.text(kind), self.text(name), *rest)), 0)
        types = self.words(*(word for name, size in SIZES.items() for word in (self.text(name), size)), 0)
        self.fill(MEMORY, structs, 32, 0, 8, 8, 16, 24, 24, types, 16, 0, 8)

    def put(self, content: bytes) -> int:
        address = MEMORY + len(self.memory)
        self.memory += content + bytes(-len(content) % 8)
        return address

    def words(self, *values: int) -> int:
        return self.put(struct.pack(f"<{len(values)}Q", *values))

    def fill(self, address: int, *values: int) -> None:
        struct.pack_into(f"<{len(values)}Q", self.memory, address - MEMORY, *values)

    def text(self, text: str) -> int:
        return self.texts.get(text) or self.texts.setdefault(text, self.put(text.encode() + b"\0"))

    def symbol(self, text: str) -> int:
        return self.put(struct.pack("<Q", len(text)) + text.encode())

    def java_class(self, name: str, *fields: str, parent: int = 0) -> int:
        """An object has its mark, its class, and then a word for each field."""
        places = [(index, 16 + 8 * index) for index in range(len(fields))]
        if self.stream:
            numbers = len(fields), 0, *(number for index, offset in places for number in (index, 0, offset, 0, 1, 0))
            described = bytes(number + 1 for number in numbers)
        else:
            described = b"".join(struct.pack("<4HI", 0, index, 0, 0, offset << 2) for index, offset in places)
        return self.words(self.symbol(name), parent, 24 << 16, self.words(0, 0, *map(self.symbol, fields)),
                          self.put(bytes(4) + described), len(fields))

    def method(self, name: str) -> int:
        return self.words(self.words(self.words(self.java_class("Shop"), 1, self.symbol(name)), 0))

    def code_cache(self) -> dict[str, int]:
        low = self.put(bytes(3 * SEGMENT))
        self.compiled, self.interpreter, self.stub = code = [low + number * SEGMENT + 64 for number in range(3)]
        for start, name in zip(code, ["nmethod", "Interpreter", "StubRoutines"]):
            compiled = name == "nmethod"
            self.fill(start - 64, 1, self.text(name), SEGMENT - 8, 4 * compiled, 5, start,
                      self.method("pay") if compiled else 0, start, 0x9090_9010_EC83_4855)
        heap = self.words(low, low + 3 * SEGMENT, self.put(bytes(3)), 0, 7)
        return {"CodeCache._heaps": self.words(1, self.words(heap)),
                "StubRoutines._call_stub_return_address": self.stub}

    def thread(self, thread: int, java_thread: int, monitor: int, locked: int) -> None:
        stack = self.put(bytes(12 * 8))
        self.fill(stack, 0, 0, stack + 56, self.interpreter, self.method("main"), 0, stack + 72, stack + 80, self.stub)
        self.fill(thread, self.words(java_thread), self.compiled + 6, stack, 0, monitor, self.words(thread),
                  stack + 96, 96, thread // 8, 88, locked)

    def threads(self) -> dict[str, int]:
        first, second, locked = self.put(bytes(88)), self.put(bytes(88)), self.words(0)
        letters = "pay😀".encode("utf-16-le")
        name = self.words(0, self.java_class("java/lang/String", "value", "coder"),
                          self.put(struct.pack("<3Q", 0, self.java_class("[B"), len(letters)) + letters), 1)
        thread = self.java_class("java/lang/Thread", "name", "eetop", "parkBlocker",
                                 "holder" if self.stream else "threadStatus")
        status = self.words(0, self.java_class("java/lang/Thread$FieldHolder", "threadStatus"), PARKED)
        ownable = self.java_class("java/util/concurrent/locks/AbstractOwnableSynchronizer", "exclusiveOwnerThread")
        owner = self.words(0, thread, name, first, 0, 0)
        lock = self.words(0, self.java_class("Sync", parent=ownable), owner)
        self.thread(first, owner, self.words(ANONYMOUS if self.stream else second, self.words(locked), 0), 0)
        self.thread(second, self.words(0, thread, name, second, lock, status if self.stream else PARKED), 0, locked)
        return {"ThreadsSMRSupport._java_thread_list": self.words(2, self.words(first, second))}


def jvm_images() -> list[bytes]:
    return [bytes(Jvm(stream).memory) for stream in (False, True)]
