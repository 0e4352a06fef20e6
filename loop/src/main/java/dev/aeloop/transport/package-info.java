/** The {@link dev.aeloop.transport.Transport} interface, and its implementations. */
@NullMarked
package dev.aeloop.transport;

import org.jspecify.annotations.NullMarked;
