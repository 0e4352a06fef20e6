/** Pausing clients, for CLIENT PAUSE, FAILOVER and SHUTDOWN. */
@NullMarked
package dev.aeloop.server.dispatch.pause;

import org.jspecify.annotations.NullMarked;
