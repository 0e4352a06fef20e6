/**
 * Layer 5 of 8: what a server in memory has besides its data types. It has pub/sub, client-side
 * caching, users, {@code maxmemory}, scripts, diagnostics, and the commands on clients and on the
 * server.
 *
 * <p>It may use {@code types} and the layers below. It knows nothing of snapshots or replicas.
 */
@NullMarked
package dev.aeloop.server.features;

import org.jspecify.annotations.NullMarked;
