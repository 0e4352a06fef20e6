/** The pages in which values are stored: numbered blocks that can be resized, frozen and lent. */
@NullMarked
package dev.aeloop.server.storage.pages;

import org.jspecify.annotations.NullMarked;
