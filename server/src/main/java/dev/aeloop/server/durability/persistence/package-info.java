/**
 * Decides when to load, save and rewrite, and refuses writes after a disk error. {@code DataLoader}
 * loads the files at start-up, and {@code RdbSaver} saves the RDB file.
 */
@NullMarked
package dev.aeloop.server.durability.persistence;

import org.jspecify.annotations.NullMarked;
