/** The {@link dev.aeloop.poll.Poller} interface, and one implementation for each back end. */
@NullMarked
package dev.aeloop.poll;

import org.jspecify.annotations.NullMarked;
