/** HyperLogLog counters, kept as strings in Redis's format. */
@NullMarked
package dev.aeloop.server.types.hyperloglog;

import org.jspecify.annotations.NullMarked;
