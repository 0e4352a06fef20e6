/** The append-only file, in Redis 7's layout: a manifest that lists a base and increments. */
@NullMarked
package dev.aeloop.server.durability.aof;

import org.jspecify.annotations.NullMarked;
