/**
 * Redis's replication protocol, as a primary, as a replica, and as both in a chain. {@code
 * Replication} wires the parts together, and {@code ReplicationRole} switches between the roles.
 *
 * <p>Both roles keep the replication ID, the offset and the backlog in {@code ReplicationState}.
 *
 * <p>As a primary: {@code SyncCommands} answers PSYNC, {@code FullSyncSender} sends a full sync as
 * an {@code OutgoingSnapshot}, {@code ReplicationFeed} adds writes to the backlog, and {@code
 * ConnectedReplicas} streams them.
 *
 * <p>As a replica: {@code PrimaryLink} runs the {@code PrimaryHandshake}, {@code FullSyncLoader}
 * loads the {@code IncomingSnapshot}, {@code FullSyncPersistence} puts it on disk, and {@code
 * ReplicationApplier} applies the stream.
 */
@NullMarked
package dev.aeloop.server.durability.replication;

import org.jspecify.annotations.NullMarked;
