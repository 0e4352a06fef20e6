/** Changes files so that a crash or a power cut leaves either the old state or the new. */
@NullMarked
package dev.aeloop.server.durability.disk;

import org.jspecify.annotations.NullMarked;
