/** Propagation of writes to the AOF and to replicas. */
@NullMarked
package dev.aeloop.server.dispatch.propagation;

import org.jspecify.annotations.NullMarked;
