/** SORT, which reads lists, sets, sorted sets, strings and hashes. */
@NullMarked
package dev.aeloop.server.types.sort;

import org.jspecify.annotations.NullMarked;
