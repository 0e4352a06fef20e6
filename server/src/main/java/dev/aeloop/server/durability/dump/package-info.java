/**
 * DUMP, RESTORE and MIGRATE, and FUNCTION DUMP and RESTORE: moving keys and functions between
 * servers.
 */
@NullMarked
package dev.aeloop.server.durability.dump;

import org.jspecify.annotations.NullMarked;
