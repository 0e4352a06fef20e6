/**
 * Layer 4 of 8: the data types, each with its values and its commands, and the commands on any key.
 *
 * <p>It may use {@code dispatch} and the layers below.
 */
@NullMarked
package dev.aeloop.server.types;

import org.jspecify.annotations.NullMarked;
