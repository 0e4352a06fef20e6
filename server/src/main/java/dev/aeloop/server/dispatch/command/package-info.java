/**
 * How commands are declared, found, checked and run. The commands themselves are elsewhere.
 *
 * <p>A request goes from {@link Pipeline} to {@link Dispatcher}, through {@link
 * ChecksBeforeCommand}, to {@link CommandRunner}, which gives its handler a {@link Call}.
 */
@NullMarked
package dev.aeloop.server.dispatch.command;

import org.jspecify.annotations.NullMarked;
