/**
 * I/O threads: extra loops that read, parse and write for the command thread. Each client has an
 * {@link IoThreadConnection} on one of them and an {@link IoThreadLink} on the command thread, and
 * the two communicate only through batches.
 */
@NullMarked
package dev.aeloop.server.net.iothreads;

import org.jspecify.annotations.NullMarked;
