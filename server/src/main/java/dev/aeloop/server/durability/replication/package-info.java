/** Redis's replication protocol, as a primary, as a replica, and as both in a chain. */
@NullMarked
package dev.aeloop.server.durability.replication;

import org.jspecify.annotations.NullMarked;
