/** The server's settings, and the ways to give them: a file, the command line and CONFIG SET. */
@NullMarked
package dev.aeloop.server.base.config;

import org.jspecify.annotations.NullMarked;
