/**
 * The limits on the data's memory: {@code maxmemory} with its eviction, and {@code
 * max-native-memory}.
 */
@NullMarked
package dev.aeloop.server.features.memory;

import org.jspecify.annotations.NullMarked;
