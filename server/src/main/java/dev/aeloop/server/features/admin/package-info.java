/** The commands about connections and about the server itself. */
@NullMarked
package dev.aeloop.server.features.admin;

import org.jspecify.annotations.NullMarked;
