/**
 * Layer 3 of 8: a request's path from a client to its handler. It has clients, the command table,
 * the checks that refuse a command, transactions, blocking, and the propagation of writes.
 *
 * <p>It may use {@code storage} and {@code base}. It knows no data type.
 */
@NullMarked
package dev.aeloop.server.dispatch;

import org.jspecify.annotations.NullMarked;
