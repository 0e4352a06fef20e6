package dev.aeloop.server.base.config;

import java.util.List;

/**
 * One line of a repeatable directive: {@code user} or {@code rename-command}. Each char is one
 * byte.
 */
public sealed interface RepeatedDirective permits UserLine, RenameLine {
    /** Returns the line's words, starting with the directive's name. */
    List<String> words();
}
