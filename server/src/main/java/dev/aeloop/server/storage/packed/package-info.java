/** The array of byte strings in which small collections and list chunks are stored. */
@NullMarked
package dev.aeloop.server.storage.packed;

import org.jspecify.annotations.NullMarked;
