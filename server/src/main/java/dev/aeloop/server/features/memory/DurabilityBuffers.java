package dev.aeloop.server.features.memory;

import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * The buffers of replication and the AOF, which share the memory with the data.
 *
 * @param backlogBytes counts the replication backlog, which alone counts against {@code maxmemory}
 * @param replicaBytes counts what else waits to be sent to replicas
 * @param aofBytes counts what waits to be written to the AOF
 * @param shrink frees some of them for the sake of writers, and tells whether it could
 */
public record DurabilityBuffers(
        LongSupplier backlogBytes,
        LongSupplier replicaBytes,
        LongSupplier aofBytes,
        BooleanSupplier shrink) {}
