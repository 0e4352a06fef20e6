package dev.aeloop.server.base.log;

import java.util.function.Function;

/**
 * A copy of a failure that is safe to log. Its messages may quote a client, so each is sanitized to
 * one line.
 */
@SuppressWarnings("OverrideThrowableToString") // It has to print as the class that it stands for.
final class SanitizedThrowable extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Limits the chain of causes, which may be cyclic. */
    private static final int MAX_DEPTH = 5;

    private SanitizedThrowable(Throwable failure, Function<Throwable, String> wording, int depth) {
        super(LogFormat.sanitize(wording.apply(failure)));
        setStackTrace(failure.getStackTrace());
        if (depth < MAX_DEPTH) {
            Throwable cause = failure.getCause();
            if (cause != null) {
                initCause(new SanitizedThrowable(cause, wording, depth + 1));
            }
            for (Throwable suppressed : failure.getSuppressed()) {
                addSuppressed(new SanitizedThrowable(suppressed, wording, depth + 1));
            }
        }
    }

    static Throwable of(Throwable failure, Function<Throwable, String> wording) {
        return new SanitizedThrowable(failure, wording, 0);
    }

    @Override
    public String toString() {
        return String.valueOf(getMessage());
    }
}
