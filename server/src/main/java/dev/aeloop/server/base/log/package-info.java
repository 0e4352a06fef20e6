/** The server's log. */
@NullMarked
package dev.aeloop.server.base.log;

import org.jspecify.annotations.NullMarked;
