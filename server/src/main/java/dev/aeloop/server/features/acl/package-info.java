/** Users, their passwords and rights, and who may connect at all. */
@NullMarked
package dev.aeloop.server.features.acl;

import org.jspecify.annotations.NullMarked;
