package dev.aeloop.server.base.config;

/** What the server does when a command from its primary, or from the append-only file, fails. */
public enum PropagationErrorBehavior {
    IGNORE,
    PANIC,
    PANIC_ON_REPLICAS,
    /** A replica stops following its primary, and syncs in full later. Redis has no such value. */
    STOP
}
