/**
 * Encodes a point-in-time snapshot while commands go on, with no fork, and loads RDB files. Saves,
 * AOF rewrites and full syncs all use it, each with its own {@code SnapshotSink}.
 */
@NullMarked
package dev.aeloop.server.durability.snapshot;

import org.jspecify.annotations.NullMarked;
