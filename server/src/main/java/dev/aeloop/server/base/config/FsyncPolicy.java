package dev.aeloop.server.base.config;

/** When the append-only file is synced to its disk. */
public enum FsyncPolicy {
    EVERYSEC,
    ALWAYS,
    NO
}
