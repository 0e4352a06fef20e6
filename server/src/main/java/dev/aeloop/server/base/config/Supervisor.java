package dev.aeloop.server.base.config;

/** The service manager that waits to hear that the server is ready. */
public enum Supervisor {
    NO,
    SYSTEMD,
    /** Is systemd if that has started the process, and else none. */
    AUTO
}
