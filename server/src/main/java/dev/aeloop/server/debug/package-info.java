/** The subcommands of DEBUG that belong to no other feature. */
@NullMarked
package dev.aeloop.server.debug;

import org.jspecify.annotations.NullMarked;
