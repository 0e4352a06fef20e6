/** Byte strings, and the ways in which Redis reads them: as numbers, patterns and words. */
@NullMarked
package dev.aeloop.server.base.bytes;

import org.jspecify.annotations.NullMarked;
