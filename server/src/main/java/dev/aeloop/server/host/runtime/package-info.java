/** Puts a server together, and runs it on a loop. */
@NullMarked
package dev.aeloop.server.host.runtime;

import org.jspecify.annotations.NullMarked;
