/** ACL users, authentication and protected mode. */
@NullMarked
package dev.aeloop.server.features.acl;

import org.jspecify.annotations.NullMarked;
