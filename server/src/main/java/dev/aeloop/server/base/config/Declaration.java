package dev.aeloop.server.base.config;

import java.util.List;

/** What one line of a directive that can be repeated declares. Each char is one byte. */
public sealed interface Declaration permits UserLine, RenameLine {
    /** Returns the words of its line, the first included. */
    List<String> words();
}
