/** File operations that work alike on every system and mount, and errors that name their file. */
@NullMarked
package dev.aeloop.server.files;

import org.jspecify.annotations.NullMarked;
