/** Lua scripts and functions: their commands, their sandbox, and their way back into the server. */
@NullMarked
package dev.aeloop.server.features.scripting;

import org.jspecify.annotations.NullMarked;
