/** The connected clients: each one's state, output and limits. It knows nothing of commands. */
@NullMarked
package dev.aeloop.server.dispatch.client;

import org.jspecify.annotations.NullMarked;
