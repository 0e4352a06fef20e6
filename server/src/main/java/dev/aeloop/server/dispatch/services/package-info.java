/** What every feature of a server builds on. */
@NullMarked
package dev.aeloop.server.dispatch.services;

import org.jspecify.annotations.NullMarked;
