/**
 * I/O threads: extra loops that read, parse and write for the one that runs commands. Each client
 * has a {@link IoThreadConnection} on one of them and a {@link IoThreadLink} on the command thread,
 * and the two talk through batches alone.
 */
@NullMarked
package dev.aeloop.server.net.iothreads;

import org.jspecify.annotations.NullMarked;
