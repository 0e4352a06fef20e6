/** The commands on strings. */
@NullMarked
package dev.aeloop.server.types.strings;

import org.jspecify.annotations.NullMarked;
