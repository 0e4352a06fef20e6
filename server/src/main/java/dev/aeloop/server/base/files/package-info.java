/** File operations that work alike on every system and mount, and errors that name their file. */
@NullMarked
package dev.aeloop.server.base.files;

import org.jspecify.annotations.NullMarked;
