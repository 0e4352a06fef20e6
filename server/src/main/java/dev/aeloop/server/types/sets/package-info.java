/** Sets and their commands. */
@NullMarked
package dev.aeloop.server.types.sets;

import org.jspecify.annotations.NullMarked;
