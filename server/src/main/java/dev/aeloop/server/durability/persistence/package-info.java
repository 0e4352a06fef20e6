/** Decides when the data goes to its files and comes back, and what a failure means for clients. */
@NullMarked
package dev.aeloop.server.durability.persistence;

import org.jspecify.annotations.NullMarked;
