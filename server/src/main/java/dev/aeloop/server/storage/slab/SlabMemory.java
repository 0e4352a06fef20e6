package dev.aeloop.server.storage.slab;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.nio.ByteBuffer;

/**
 * The memory of one slab: a direct buffer, which is freed without waiting for the collector. From
 * Java 22 on, the version in {@code src/main/java22} replaces this class. A jar that was built
 * without it takes an arena there, by reflection, since newer JVMs warn about {@code Unsafe}.
 */
final class SlabMemory {
    /** An arena, or the direct buffer that {@link #buffer} is a slice of. */
    private final Object source;

    private final ByteBuffer buffer;

    SlabMemory(int size) {
        if (Budget.TAKES_DIRECT_BUFFERS) {
            ByteBuffer whole = ByteBuffer.allocateDirect(size + Slab.CACHE_LINE_BYTES - 1);
            source = whole;
            buffer = whole.alignedSlice(Slab.CACHE_LINE_BYTES).slice(0, size);
            return;
        }
        try {
            Class<?> arena = Class.forName("java.lang.foreign.Arena");
            source = arena.getMethod("ofShared").invoke(null);
            var allocate = arena.getMethod("allocate", long.class, long.class);
            Object segment = allocate.invoke(source, size, Slab.CACHE_LINE_BYTES);
            buffer =
                    (ByteBuffer) allocate.getReturnType().getMethod("asByteBuffer").invoke(segment);
        } catch (ReflectiveOperationException e) {
            throw unchecked(e);
        }
    }

    ByteBuffer buffer() {
        return buffer;
    }

    void free() {
        try {
            if (Budget.TAKES_DIRECT_BUFFERS) {
                // By reflection, since javac warns about any mention of Unsafe.
                Class<?> unsafe = Class.forName("sun.misc.Unsafe");
                Field instance = unsafe.getDeclaredField("theUnsafe");
                instance.setAccessible(true);
                unsafe.getMethod("invokeCleaner", ByteBuffer.class)
                        .invoke(instance.get(null), source);
            } else {
                AutoCloseable.class.getMethod("close").invoke(source);
            }
        } catch (ReflectiveOperationException e) {
            throw unchecked(e);
        }
    }

    /** Keeps an {@link OutOfMemoryError} what it is, since callers recover from it. */
    private static Error unchecked(ReflectiveOperationException e) {
        return e instanceof InvocationTargetException && e.getCause() instanceof Error error
                ? error
                : new LinkageError("cannot manage native memory on this JVM", e);
    }
}
