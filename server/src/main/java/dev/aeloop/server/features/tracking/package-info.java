/** Client-side caching (CLIENT TRACKING): tells clients when keys that they have cached change. */
@NullMarked
package dev.aeloop.server.features.tracking;

import org.jspecify.annotations.NullMarked;
