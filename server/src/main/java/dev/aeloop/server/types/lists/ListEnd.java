package dev.aeloop.server.types.lists;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.storage.keyspace.KeyEvent;

/** An end of a list. Index 0 is at the left. */
public enum ListEnd {
    LEFT("lpush", "lpop", "LPOP"),
    RIGHT("rpush", "rpop", "RPOP");

    @SuppressWarnings("ImmutableEnumChecker") // It is a record of immutable parts.
    final KeyEvent pushed;

    @SuppressWarnings("ImmutableEnumChecker")
    final KeyEvent popped;

    final String popCommand;

    ListEnd(String pushEvent, String popEvent, String popCommand) {
        pushed = new KeyEvent(KeyEvent.Kind.LIST, pushEvent);
        popped = new KeyEvent(KeyEvent.Kind.LIST, popEvent);
        this.popCommand = popCommand;
    }

    ListEnd opposite() {
        return this == LEFT ? RIGHT : LEFT;
    }

    static ListEnd parse(Bytes word) {
        if (word.is("left")) {
            return LEFT;
        }
        if (word.is("right")) {
            return RIGHT;
        }
        throw Errors.syntax();
    }
}
