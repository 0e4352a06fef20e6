/** Redis's RDB format, for files and for DUMP. Each data type brings its own {@link RdbCodec}. */
@NullMarked
package dev.aeloop.server.storage.rdb;

import org.jspecify.annotations.NullMarked;
