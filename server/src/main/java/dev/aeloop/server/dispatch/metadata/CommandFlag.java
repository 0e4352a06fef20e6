package dev.aeloop.server.dispatch.metadata;

import java.util.Locale;

/** What a command is like, in the order in which COMMAND lists it. */
public enum CommandFlag {
    WRITE,
    READONLY,
    /** It may need more memory. */
    DENYOOM,
    ADMIN,
    PUBSUB,
    NOSCRIPT,
    BLOCKING,
    /** It may run while data is loading. */
    LOADING,
    /** It may run on a replica whose data is stale. */
    STALE,
    SKIP_MONITOR,
    SKIP_SLOWLOG,
    FAST,
    NO_AUTH,
    NO_MANDATORY_KEYS,
    NO_ASYNC_LOADING,
    NO_MULTI,
    /** It may run while a script is busy. */
    ALLOW_BUSY,
    /** It is no write, but a replica may hear of it. COMMAND does not list this one. */
    MAY_REPLICATE;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
