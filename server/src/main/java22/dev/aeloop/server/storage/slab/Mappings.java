package dev.aeloop.server.storage.slab;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.Set;

/**
 * Memory from Linux's {@code mmap}. Unlike malloc's it can have huge pages, and goes back to the
 * system when it is freed.
 */
@SuppressWarnings("restricted")
final class Mappings {
    static final boolean AVAILABLE =
            Mappings.class.getModule().isNativeAccessEnabled()
                    && System.getProperty("os.name").equals("Linux")
                    && Set.of("amd64", "aarch64").contains(System.getProperty("os.arch"));

    private static final long PROT_READ_WRITE = 0x1 | 0x2;
    private static final long MAP_PRIVATE_ANONYMOUS = 0x02 | 0x20;
    private static final long MADV_HUGEPAGE = 14;
    private static final long MAP_FAILED = -1;

    private Mappings() {}

    static MemorySegment map(long bytes) {
        long address = call(Linked.MMAP, 0, bytes, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1);
        if (address == MAP_FAILED) {
            throw new OutOfMemoryError("mmap refused " + bytes + " bytes");
        }
        call(Linked.MADVISE, address, bytes, MADV_HUGEPAGE, 0, 0); // It is only advice.
        return MemorySegment.ofAddress(address).reinterpret(bytes);
    }

    static void unmap(MemorySegment memory) {
        if ((int) call(Linked.MUNMAP, memory.address(), memory.byteSize(), 0, 0, 0) != 0) {
            throw new IllegalStateException("munmap refused " + memory);
        }
    }

    private static long call(MemorySegment function, long a, long b, long c, long d, long e) {
        try {
            return (long) Linked.CALL.invokeExact(function, a, b, c, d, e, 0L);
        } catch (RuntimeException | Error failure) {
            throw failure;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** Linking is slow, so it waits for the first use, and one shape serves all three functions. */
    private static final class Linked {
        static final ValueLayout WORD = ValueLayout.JAVA_LONG;
        static final MethodHandle CALL =
                Linker.nativeLinker()
                        .downcallHandle(
                                FunctionDescriptor.of(WORD, WORD, WORD, WORD, WORD, WORD, WORD));
        static final MemorySegment MMAP = find("mmap");
        static final MemorySegment MADVISE = find("madvise");
        static final MemorySegment MUNMAP = find("munmap");

        private static MemorySegment find(String name) {
            return Linker.nativeLinker().defaultLookup().find(name).orElseThrow();
        }
    }
}
