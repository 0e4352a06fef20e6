/** The standalone server's entry point. */
@NullMarked
package dev.aeloop.server.host.cli;

import org.jspecify.annotations.NullMarked;
