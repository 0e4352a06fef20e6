/** Channels, their subscribers, and keyspace notifications. */
@NullMarked
package dev.aeloop.server.features.pubsub;

import org.jspecify.annotations.NullMarked;
