/** Writes all of the data in the RDB format while commands go on, and loads it again. */
@NullMarked
package dev.aeloop.server.durability.snapshot;

import org.jspecify.annotations.NullMarked;
