/**
 * Native memory: slabs from the system, under one budget, and the blocks that they are cut into.
 */
@NullMarked
package dev.aeloop.server.storage.slab;

import org.jspecify.annotations.NullMarked;
