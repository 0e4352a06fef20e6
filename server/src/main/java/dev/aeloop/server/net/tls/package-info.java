/** TLS for clients and for replication, from Redis's directives and PEM files. */
@NullMarked
package dev.aeloop.server.net.tls;

import org.jspecify.annotations.NullMarked;
