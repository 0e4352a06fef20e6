/**
 * The append-only file (AOF), in Redis 7's multi-part layout: a manifest lists a base file and incr
 * files. {@code AofWriter} writes it, {@code AofRewrite} rewrites it, and {@code AofLoader} loads
 * it. {@code AppendOnlyFile} turns it on and off, and drives a rewrite.
 */
@NullMarked
package dev.aeloop.server.durability.aof;

import org.jspecify.annotations.NullMarked;
