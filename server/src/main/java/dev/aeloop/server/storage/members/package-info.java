/** The members of a hash or a set, in the form that suits their number: packed, or in a table. */
@NullMarked
package dev.aeloop.server.storage.members;

import org.jspecify.annotations.NullMarked;
