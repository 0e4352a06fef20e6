/** The commands that carry keys and functions from one server to another. */
@NullMarked
package dev.aeloop.server.durability.dump;

import org.jspecify.annotations.NullMarked;
