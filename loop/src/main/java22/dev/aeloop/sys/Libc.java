package dev.aeloop.sys;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * Calls the C library. Linking a signature takes milliseconds, so all functions share one: on
 * 64-bit systems integers and pointers travel alike, and a callee ignores surplus arguments.
 */
@SuppressWarnings("restricted")
final class Libc {
    private static final List<Optional<MemorySegment>> FUNCTIONS = findFunctions();

    /**
     * The array hides the handle from the JIT, which then compiles it on its own. Deep inside a
     * caller it would be inlined only in part, and capturing errno would then make garbage.
     */
    private static final MethodHandle[] PLAIN = {
        Linker.nativeLinker().downcallHandle(words(7), Linker.Option.captureCallState("errno"))
    };

    private static final long ERRNO_OFFSET =
            Linker.Option.captureStateLayout()
                    .byteOffset(MemoryLayout.PathElement.groupElement("errno"));
    private static final ThreadLocal<MemorySegment> CALL_STATE =
            ThreadLocal.withInitial(
                    () -> Arena.ofAuto().allocate(Linker.Option.captureStateLayout()));

    /** A class of its own, so that the handle is linked on first use. */
    private static final class Variadic {
        static final MethodHandle HANDLE =
                Linker.nativeLinker()
                        .downcallHandle(
                                words(3),
                                Linker.Option.captureCallState("errno"),
                                Linker.Option.firstVariadicArg(2));
    }

    private Libc() {}

    /** Implements {@link SystemCalls}. */
    static long call(Call call, long a, long b, long c, long d, long e, long f) {
        MemorySegment state = CALL_STATE.get();
        long result;
        try {
            MemorySegment function = FUNCTIONS.get(call.ordinal()).orElseThrow();
            result =
                    switch (call.shape) {
                        // On Linux a variadic function takes integers as any other does.
                        case BY_NUMBER ->
                                invoke(function, state, call.linuxNumber, a, b, c, d, e, f);
                        case VARIADIC_AFTER_TWO ->
                                (int) (long) Variadic.HANDLE.invokeExact(function, state, a, b, c);
                        case RETURNS_INT, RETURNS_WORD ->
                                invoke(function, state, a, b, c, d, e, f, 0);
                    };
        } catch (Error error) {
            throw error;
        } catch (Throwable cause) {
            throw new IllegalStateException("cannot call " + call, cause);
        }
        // Where a function returns an int, the register's upper half is undefined.
        long value = call.shape == Call.Shape.RETURNS_INT ? (int) result : result;
        return value == -1 ? -state.get(JAVA_INT, ERRNO_OFFSET) : value;
    }

    /** One call site for all calls keeps it hot. At a cold one, capturing errno makes garbage. */
    private static long invoke(
            MemorySegment function,
            MemorySegment state,
            long a,
            long b,
            long c,
            long d,
            long e,
            long f,
            long g)
            throws Throwable {
        return (long) PLAIN[0].invokeExact(function, state, a, b, c, d, e, f, g);
    }

    private static List<Optional<MemorySegment>> findFunctions() {
        SymbolLookup libraries = Linker.nativeLinker().defaultLookup();
        if (Platform.current().equals(Optional.of(Platform.ILLUMOS_X86_64))) {
            libraries = libraries.or(SymbolLookup.libraryLookup("libsocket.so.1", Arena.global()));
        }
        List<Optional<MemorySegment>> functions = new ArrayList<>();
        for (Call call : Call.values()) {
            String name = call.shape == Call.Shape.BY_NUMBER ? "syscall" : call.toString();
            functions.add(libraries.find(name));
        }
        return List.copyOf(functions);
    }

    private static FunctionDescriptor words(int count) {
        MemoryLayout[] arguments = new MemoryLayout[count];
        Arrays.fill(arguments, JAVA_LONG);
        return FunctionDescriptor.of(JAVA_LONG, arguments);
    }
}
