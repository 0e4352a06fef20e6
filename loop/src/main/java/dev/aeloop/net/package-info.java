/**
 * TCP, Unix and UDP sockets on an {@link dev.aeloop.EventLoop}. An echo server:
 *
 * <pre>{@code
 * try (var loop = EventLoop.open()) {
 *     Listener.open(loop, address, connection -> connection.onData(connection::write));
 *     loop.run();
 * }
 * }</pre>
 */
@NullMarked
package dev.aeloop.net;

import org.jspecify.annotations.NullMarked;
