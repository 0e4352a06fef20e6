package dev.aeloop.server.host.runtime;

/** Accompanies one run of a server, on the server's thread. */
public interface LifecycleHooks {
    LifecycleHooks NONE = new LifecycleHooks() {};

    /** Is called before the server listens or loads. */
    default void beforeStart(ServerInternals parts) {}

    /** Is called once it is listening and has loaded, before whoever started it goes on. */
    default void afterStart() {}

    /** Is called once the loop has ended for any reason, while the data is still there. */
    default void afterRun() {}
}
