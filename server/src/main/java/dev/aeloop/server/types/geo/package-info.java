/** Places on the Earth, kept as the scores of a sorted set. */
@NullMarked
package dev.aeloop.server.types.geo;

import org.jspecify.annotations.NullMarked;
