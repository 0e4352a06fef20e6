/** The subcommands of DEBUG that belong to no other feature. */
@NullMarked
package dev.aeloop.server.features.debug;

import org.jspecify.annotations.NullMarked;
