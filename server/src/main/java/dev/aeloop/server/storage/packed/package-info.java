/** The compact form of small collections. */
@NullMarked
package dev.aeloop.server.storage.packed;

import org.jspecify.annotations.NullMarked;
