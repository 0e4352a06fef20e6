/** Sorted sets and their commands. */
@NullMarked
package dev.aeloop.server.types.zsets;

import org.jspecify.annotations.NullMarked;
