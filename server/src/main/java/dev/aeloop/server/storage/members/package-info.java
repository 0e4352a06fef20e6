/** What hashes and sets share: their packed form, sampling and scanning. */
@NullMarked
package dev.aeloop.server.storage.members;

import org.jspecify.annotations.NullMarked;
