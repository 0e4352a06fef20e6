/**
 * RESP2 and RESP3. The server reads requests only with {@link RequestParser}, reads replies only
 * with {@link ReplyParser}, and writes both only with {@link RespWriter}. This package knows
 * nothing of commands or connections.
 */
@NullMarked
package dev.aeloop.server.base.resp;

import org.jspecify.annotations.NullMarked;
