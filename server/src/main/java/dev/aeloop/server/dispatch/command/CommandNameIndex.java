package dev.aeloop.server.dispatch.command;

import dev.aeloop.server.base.bytes.Bytes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds a command by a request's word, in any letter case and with no allocation. */
final class CommandNameIndex {
    private static final long GOLDEN_RATIO = 0x9e3779b97f4a7c15L;

    private record Entry(long head, String word, Command command, @Nullable Entry next) {}

    private final List<Command> all = new ArrayList<>();
    private final List<String> words = new ArrayList<>();
    private @Nullable Entry[] buckets = new Entry[1];

    boolean isEmpty() {
        return all.isEmpty();
    }

    List<Command> all() {
        return Collections.unmodifiableList(all);
    }

    /** Returns the word that a command is found by, or null if it is not here. */
    @Nullable String wordOf(Command command) {
        int index = all.indexOf(command);
        return index < 0 ? null : words.get(index);
    }

    void add(Command command) {
        add(lastWord(command), command);
    }

    /** Adds a command under a word in lower case. */
    void add(String word, Command command) {
        if (find(Bytes.of(word)) != null) {
            throw new IllegalArgumentException(command.name() + " is declared twice");
        }
        all.add(command);
        words.add(word);
        if (all.size() * 2 > buckets.length) {
            buckets = new Entry[buckets.length * 4];
            for (int i = 0; i < all.size(); i++) {
                link(words.get(i), all.get(i));
            }
        } else {
            link(word, command);
        }
    }

    /** Returns a copy that lacks a command. */
    CommandNameIndex without(Command unwanted) {
        var copy = new CommandNameIndex();
        for (int i = 0; i < all.size(); i++) {
            if (all.get(i) != unwanted) {
                copy.add(words.get(i), all.get(i));
            }
        }
        return copy;
    }

    @Nullable Command find(Bytes word) {
        long head = word.lowerCaseHead();
        for (Entry entry = buckets[bucket(head)]; entry != null; entry = entry.next) {
            if (entry.head == head
                    && entry.word.length() == word.length()
                    && (word.length() <= Long.BYTES || word.is(entry.word))) {
                return entry.command;
            }
        }
        return null;
    }

    private void link(String word, Command command) {
        long head = Bytes.of(word).lowerCaseHead();
        buckets[bucket(head)] = new Entry(head, word, command, buckets[bucket(head)]);
    }

    private int bucket(long head) {
        return (int) ((head * GOLDEN_RATIO) >>> 48) & (buckets.length - 1);
    }

    private static String lastWord(Command command) {
        return command.name().substring(command.name().indexOf('|') + 1);
    }
}
