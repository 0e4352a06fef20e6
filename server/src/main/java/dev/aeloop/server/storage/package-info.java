/**
 * Layer 2 of 8: where the data is kept. It has native slabs, the hash index, the packed forms of
 * collections, the databases with their expiry and eviction, and the RDB encoding of values.
 *
 * <p>It may use {@code base}. It knows nothing of clients or commands.
 */
@NullMarked
package dev.aeloop.server.storage;

import org.jspecify.annotations.NullMarked;
