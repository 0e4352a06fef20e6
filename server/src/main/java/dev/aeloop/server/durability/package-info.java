/**
 * Layer 7 of 8: copies of the data outside this process. It has snapshots, the AOF, DUMP and
 * MIGRATE, and replication.
 *
 * <p>It may use {@code net} and the layers below.
 */
@NullMarked
package dev.aeloop.server.durability;

import org.jspecify.annotations.NullMarked;
