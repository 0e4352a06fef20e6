/** Lists, and their commands. */
@NullMarked
package dev.aeloop.server.types.lists;

import org.jspecify.annotations.NullMarked;
