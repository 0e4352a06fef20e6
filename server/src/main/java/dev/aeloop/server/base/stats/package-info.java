/** What the server counts, and the INFO report. */
@NullMarked
package dev.aeloop.server.base.stats;

import org.jspecify.annotations.NullMarked;
