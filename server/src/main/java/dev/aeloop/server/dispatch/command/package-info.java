/** How commands are declared, found, checked and run. The commands themselves are elsewhere. */
@NullMarked
package dev.aeloop.server.dispatch.command;

import org.jspecify.annotations.NullMarked;
