/** The one stream of changes, for whatever has to repeat them. */
@NullMarked
package dev.aeloop.server.dispatch.propagation;

import org.jspecify.annotations.NullMarked;
