package dev.aeloop;

/** The handler of a {@link Timer}, which also decides when the timer runs again. */
@FunctionalInterface
public interface TimeHandler {
    /** Returns the nanoseconds from now to the next run, or {@link Timer#NO_MORE}. */
    long run();
}
