package dev.aeloop.sys;

import java.util.Objects;
import java.util.Optional;

/** Says whether this JVM can make system calls. From Java 22 on it can, if its flags allow them. */
public final class NativeAccess {
    private static final Module MODULE = NativeAccess.class.getModule();

    private NativeAccess() {}

    static Optional<SystemCalls> systemCalls() {
        return MODULE.isNativeAccessEnabled() ? Optional.of(Libc::call) : Optional.empty();
    }

    /** Returns what a user must do to get the native back ends. */
    static String hint() {
        return "start the JVM with --enable-native-access="
                + Objects.requireNonNullElse(MODULE.getName(), "ALL-UNNAMED");
    }

    /** Tells whether a system call that waits on {@code thread} would pin a carrier thread. */
    public static boolean wouldPin(Thread thread) {
        return thread.isVirtual();
    }
}
