package dev.aeloop.server.host.runtime;

/** Callbacks around a server's start and stop. They run on the server's thread. */
public interface LifecycleHooks {
    LifecycleHooks NONE = new LifecycleHooks() {};

    /** Called before the server listens or loads its data. */
    default void beforeStart(ServerInternals parts) {}

    /**
     * Called once the server is listening and has loaded its data, before the thread that started
     * it resumes.
     */
    default void afterStart() {}

    /** Called once the loop has ended for any reason, before the data is released. */
    default void afterRun() {}
}
