/** The compact encodings of small sets and hashes. */
@NullMarked
package dev.aeloop.server.storage.members;

import org.jspecify.annotations.NullMarked;
