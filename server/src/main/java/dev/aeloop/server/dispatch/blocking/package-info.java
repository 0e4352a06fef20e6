/** Clients that wait for keys. */
@NullMarked
package dev.aeloop.server.dispatch.blocking;

import org.jspecify.annotations.NullMarked;
