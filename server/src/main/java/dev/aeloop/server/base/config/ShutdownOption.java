package dev.aeloop.server.base.config;

/** A word of SHUTDOWN, or of the settings that say what a signal does. */
public enum ShutdownOption {
    DEFAULT,
    SAVE,
    NOSAVE,
    NOW,
    FORCE
}
