/** The commands on keys of any type, and on whole databases. */
@NullMarked
package dev.aeloop.server.types.keys;

import org.jspecify.annotations.NullMarked;
