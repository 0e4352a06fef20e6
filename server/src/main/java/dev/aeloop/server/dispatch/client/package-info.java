/** Who is connected, and each one's state and output. It knows nothing of commands. */
@NullMarked
package dev.aeloop.server.dispatch.client;

import org.jspecify.annotations.NullMarked;
