/**
 * The implementation of the embedding API: commands without a socket, restarts, faults and advanced
 * time.
 */
@NullMarked
package dev.aeloop.server.host.embed;

import org.jspecify.annotations.NullMarked;
