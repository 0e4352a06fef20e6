package dev.aeloop.server.types.streams;

/** The {@code stream-node-max-*} limits, and the default LIMIT of an approximate trim. */
record StreamNodeLimits(long maxEntries, long maxBytes, long defaultTrimLimit) {
    private static final long TRIMMED_NODES = 100;
    private static final long USUAL_TRIM_LIMIT = 10_000;
    private static final long MAX_TRIM_LIMIT = 1_000_000;

    /** Takes the values of the two settings, in which 0 stands for no limit. */
    static StreamNodeLimits of(long entries, long bytes) {
        long trimLimit = TRIMMED_NODES * Math.min(entries, MAX_TRIM_LIMIT / TRIMMED_NODES);
        return new StreamNodeLimits(
                entries == 0 ? Long.MAX_VALUE : entries,
                bytes == 0 ? NodePages.MAX_BYTES : Math.min(bytes, NodePages.MAX_BYTES),
                entries == 0 ? USUAL_TRIM_LIMIT : trimLimit);
    }
}
