/**
 * Layer 6 of 8: what may stand between a socket and its client, which is TLS and the I/O threads.
 *
 * <p>It may use {@code features} and the layers below.
 */
@NullMarked
package dev.aeloop.server.net;

import org.jspecify.annotations.NullMarked;
