/** Shows what commands run, and which of them are slow. */
@NullMarked
package dev.aeloop.server.features.diagnostics;

import org.jspecify.annotations.NullMarked;
