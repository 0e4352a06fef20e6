/** Streams, their consumer groups, and the commands on both. */
@NullMarked
package dev.aeloop.server.types.streams;

import org.jspecify.annotations.NullMarked;
