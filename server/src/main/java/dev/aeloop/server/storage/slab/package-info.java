/** Native memory for small entries, where the garbage collector never has to look at them. */
@NullMarked
package dev.aeloop.server.storage.slab;

import org.jspecify.annotations.NullMarked;
