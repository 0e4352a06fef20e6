/**
 * What features plug into: the cron, DEBUG, nested ticks, and the record of all shared services.
 */
@NullMarked
package dev.aeloop.server.dispatch.services;

import org.jspecify.annotations.NullMarked;
