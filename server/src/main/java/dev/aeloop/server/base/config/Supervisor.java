package dev.aeloop.server.base.config;

/** The service manager that waits to hear that the server is ready. */
public enum Supervisor {
    NO,
    SYSTEMD,
    /** Uses systemd if that started the process, and otherwise none. */
    AUTO
}
