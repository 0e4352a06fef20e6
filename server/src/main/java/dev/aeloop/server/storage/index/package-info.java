/** The hash tables that index a database's keys and a large collection's members. */
@NullMarked
package dev.aeloop.server.storage.index;

import org.jspecify.annotations.NullMarked;
