package dev.aeloop.server.base.config;

/** How much the server logs, from most to least. */
public enum LogLevel {
    DEBUG,
    VERBOSE,
    NOTICE,
    WARNING,
    NOTHING
}
