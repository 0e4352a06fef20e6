/** The wire protocol, RESP2 and RESP3. It knows nothing of commands or connections. */
@NullMarked
package dev.aeloop.server.base.resp;

import org.jspecify.annotations.NullMarked;
