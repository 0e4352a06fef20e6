/** The keys, their values and their deadlines. Every change goes through a {@link Database}. */
@NullMarked
package dev.aeloop.server.storage.keyspace;

import org.jspecify.annotations.NullMarked;
