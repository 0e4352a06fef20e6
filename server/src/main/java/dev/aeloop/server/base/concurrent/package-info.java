/** Waiting for other threads. */
@NullMarked
package dev.aeloop.server.base.concurrent;

import org.jspecify.annotations.NullMarked;
