/**
 * The databases: keys, values and expire times. Every change goes through {@link Database}. Keys
 * expire in {@code LazyExpiry} and {@code ActiveExpiry}, and are evicted in {@link Evictor}.
 */
@NullMarked
package dev.aeloop.server.storage.keyspace;

import org.jspecify.annotations.NullMarked;
