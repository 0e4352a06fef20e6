package dev.aeloop.server.base.config;

/** An option of SHUTDOWN, {@code shutdown-on-sigterm} or {@code shutdown-on-sigint}. */
public enum ShutdownOption {
    DEFAULT,
    SAVE,
    NOSAVE,
    NOW,
    FORCE
}
