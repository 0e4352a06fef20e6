package dev.aeloop.server.host.cli;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandleProxies;

/** Speaks to systemd through its own library, since the JDK has no Unix datagram socket. */
public final class Systemd {
    /** Is {@code sd_notify(3)}. */
    public interface Notify {
        int send(int unsetEnvironment, MemorySegment state);
    }

    private Systemd() {}

    /** Tells whether systemd has started this process and waits to hear from it. */
    static boolean isWaiting() {
        return System.getenv("NOTIFY_SOCKET") != null;
    }

    @SuppressWarnings("restricted")
    static void sayReady() throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment function =
                    SymbolLookup.libraryLookup("libsystemd.so.0", arena).findOrThrow("sd_notify");
            var signature = FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS);
            Notify notify =
                    MethodHandleProxies.asInterfaceInstance(
                            Notify.class,
                            Linker.nativeLinker().downcallHandle(function, signature));
            int result = notify.send(0, arena.allocateFrom("READY=1"));
            if (result < 0) {
                throw new IOException("sd_notify failed with errno " + -result);
            }
        } catch (IllegalArgumentException | IllegalCallerException e) {
            throw new IOException(e.getMessage(), e);
        }
    }
}
