package dev.aeloop.server.host.cli;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;

/** Notifies systemd with {@code sd_notify(3)}, since the JDK has no Unix datagram socket. */
final class Systemd {
    private Systemd() {}

    /** Tells whether systemd has started this process and waits to hear from it. */
    static boolean isWaiting() {
        return System.getenv("NOTIFY_SOCKET") != null;
    }

    @SuppressWarnings("restricted")
    static void sayReady() throws IOException {
        int result;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment function =
                    SymbolLookup.libraryLookup("libsystemd.so.0", arena)
                            .find("sd_notify")
                            .orElseThrow();
            var signature = FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS);
            MethodHandle notify = Linker.nativeLinker().downcallHandle(function, signature);
            result = (int) notify.invokeExact(0, arena.allocateFrom("READY=1"));
        } catch (Error error) {
            throw error;
        } catch (Throwable cause) {
            throw new IOException(cause.getMessage(), cause);
        }
        if (result < 0) {
            throw new IOException("sd_notify failed with errno " + -result);
        }
    }
}
