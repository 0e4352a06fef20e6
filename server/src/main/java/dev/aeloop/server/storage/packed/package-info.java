/** The items in which collections store their elements. */
@NullMarked
package dev.aeloop.server.storage.packed;

import org.jspecify.annotations.NullMarked;
