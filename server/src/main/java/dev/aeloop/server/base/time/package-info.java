/** The server's one clock. */
@NullMarked
package dev.aeloop.server.base.time;

import org.jspecify.annotations.NullMarked;
