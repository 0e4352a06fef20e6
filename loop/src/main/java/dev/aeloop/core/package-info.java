/** The loop's internals that package {@code net} also uses. Not exported. */
@NullMarked
package dev.aeloop.core;

import org.jspecify.annotations.NullMarked;
