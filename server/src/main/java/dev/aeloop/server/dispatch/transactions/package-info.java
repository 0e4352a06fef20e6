/** MULTI, EXEC and WATCH. */
@NullMarked
package dev.aeloop.server.dispatch.transactions;

import org.jspecify.annotations.NullMarked;
