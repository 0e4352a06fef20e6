package dev.aeloop.sys;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.util.Optional;

/** A platform's system calls, and the one place where a failed call becomes an exception. */
public record Kernel(Platform platform, SystemCalls calls) {
    /** What a user must do to get the native back ends, where there is no {@link #current}. */
    public static final String NATIVE_ACCESS_HINT = NativeAccess.hint();

    /** Returns the real kernel, if the platform is a known one and this JVM may call it. */
    public static Optional<Kernel> current() {
        return NativeAccess.systemCalls()
                .flatMap(calls -> Platform.current().map(platform -> new Kernel(platform, calls)));
    }

    public int value(Constant constant) {
        return constant.on(platform);
    }

    /** Returns the call's result, or {@code -errno}. */
    public int call(Call call, long a, long b, long c, long d) {
        return (int) calls.call(call, a, b, c, d, 0, 0);
    }

    /** Returns the call's result, or {@code -errno}. */
    public int call(Call call, long a, long b, long c, long d, long e, long f) {
        return (int) calls.call(call, a, b, c, d, e, f);
    }

    /** Makes a call for which every failure is an exception. */
    public int require(Call call, long a, long b, long c, long d) throws IOException {
        return check(call, call(call, a, b, c, d));
    }

    public boolean failedWith(int result, Constant errno) {
        return result == -value(errno);
    }

    /** Tells whether a call on a non-blocking descriptor did nothing, and may succeed later. */
    public boolean wouldBlock(int result) {
        return failedWith(result, Constant.EAGAIN) || failedWith(result, Constant.EINTR);
    }

    /** Returns {@code result}, unless it is a failure. */
    public int check(Call call, int result) throws IOException {
        if (result < 0) {
            throw failure(call, -result);
        }
        return result;
    }

    /** Uses the JDK's exception types, so that callers need not know the back end. */
    public IOException failure(Call call, int errno) {
        String reason = Memory.getString(calls.call(Call.STRERROR, errno, 0, 0, 0, 0, 0));
        String message = call + ": " + reason + " (errno " + errno + ")";
        return switch (call) {
            case BIND, LISTEN -> new BindException(message);
            case CONNECT -> new ConnectException(message);
            default -> new IOException(message);
        };
    }

    /** Never retries: the number is released whatever the result, and may be another's by now. */
    public void close(int descriptor) {
        call(Call.CLOSE, descriptor, 0, 0, 0);
    }
}
