/** Hashes and their commands. */
@NullMarked
package dev.aeloop.server.types.hashes;

import org.jspecify.annotations.NullMarked;
