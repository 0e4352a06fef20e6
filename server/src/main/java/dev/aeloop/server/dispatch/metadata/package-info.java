/** What a command declares about itself: its flags, group, ACL categories, keys and tips. */
@NullMarked
package dev.aeloop.server.dispatch.metadata;

import org.jspecify.annotations.NullMarked;
