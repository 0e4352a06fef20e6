/** What the commands of several collection types share: sampling, scanning and popping. */
@NullMarked
package dev.aeloop.server.types.collections;

import org.jspecify.annotations.NullMarked;
