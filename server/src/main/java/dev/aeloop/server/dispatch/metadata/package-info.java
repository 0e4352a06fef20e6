/** What COMMAND says of a command: its flags, ACL categories, use of keys and tips. */
@NullMarked
package dev.aeloop.server.dispatch.metadata;

import org.jspecify.annotations.NullMarked;
