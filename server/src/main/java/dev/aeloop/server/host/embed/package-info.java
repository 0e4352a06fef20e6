/** What lies behind the embedding API: calls with no socket, restarts, faults and shifted time. */
@NullMarked
package dev.aeloop.server.host.embed;

import org.jspecify.annotations.NullMarked;
