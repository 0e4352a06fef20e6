/**
 * Layer 8 of 8: puts a server together and runs it, as a process or inside an application.
 *
 * <p>It may use every other layer. Only the exported package {@code dev.aeloop.server} uses it.
 */
@NullMarked
package dev.aeloop.server.host;

import org.jspecify.annotations.NullMarked;
