/**
 * Layer 1 of 8: the foundations, which know nothing of keys, clients or commands. It has byte
 * strings and numbers, the clock, settings, the log, statistics and RESP.
 *
 * <p>It uses no other layer.
 */
@NullMarked
package dev.aeloop.server.base;

import org.jspecify.annotations.NullMarked;
