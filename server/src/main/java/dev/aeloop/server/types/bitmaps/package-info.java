/** The commands that treat a string as a row of bits. */
@NullMarked
package dev.aeloop.server.types.bitmaps;

import org.jspecify.annotations.NullMarked;
