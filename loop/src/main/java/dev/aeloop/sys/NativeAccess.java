package dev.aeloop.sys;

import java.util.Optional;

/**
 * Says whether this JVM can make system calls. This version is loaded where it cannot: before Java
 * 22, or from a jar that was built without {@code src/main/java22}.
 */
public final class NativeAccess {
    private static final int FIRST_RELEASE = 22;

    private NativeAccess() {}

    static Optional<SystemCalls> systemCalls() {
        return Optional.empty();
    }

    /** Returns what a user must do to get the native back ends. */
    static String hint() {
        int release = Runtime.version().feature();
        return release < FIRST_RELEASE
                ? "use Java 22 or later; this is Java " + release
                : "use a jar that was built with JDK 22 or later, and says Multi-Release: true";
    }

    /** Tells whether a system call that waits on {@code thread} would pin a carrier thread. */
    public static boolean wouldPin(Thread thread) {
        return false;
    }
}
