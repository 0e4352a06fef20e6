/** Lua scripts and functions: their commands, their sandbox, and the {@code redis} table. */
@NullMarked
package dev.aeloop.server.features.scripting;

import org.jspecify.annotations.NullMarked;
