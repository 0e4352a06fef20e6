/** The hash table under the keys and under large collections. */
@NullMarked
package dev.aeloop.server.storage.index;

import org.jspecify.annotations.NullMarked;
