package dev.aeloop.server.dispatch.command;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.dispatch.metadata.CommandFlag;
import dev.aeloop.server.dispatch.propagation.PropagatedName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Restores the original command names in one AOF file or replication stream, whatever {@code
 * rename-command} did on this server or on the one that wrote them.
 */
public final class RenamedCommandResolver {
    /**
     * The kind of server that wrote the commands. It matters only when one write command was
     * renamed to another's original name.
     */
    public enum Author {
        /**
         * Writes a command's original name, unless a {@linkplain PropagatedName hint} comes first.
         */
        AELOOP,
        /** Writes the name that the client sent, and is assumed to have the same renames. */
        REDIS,
        UNKNOWN;

        /** Returns who wrote the commands after a snapshot with these auxiliary fields. */
        public static Author ofSnapshot(Map<String, String> notes) {
            return notes.containsKey("aeloop-ver") ? AELOOP : REDIS;
        }
    }

    private final CommandTable commands;
    private final Author author;
    private @Nullable String hint;

    public RenamedCommandResolver(CommandTable commands, Author author) {
        this.commands = commands;
        this.author = author;
    }

    /** Takes the text of an AOF annotation, without its {@code #} and its line ending. */
    public void annotate(Bytes text) {
        if (PropagatedName.isHint(text)) {
            hint = text.toString();
        }
    }

    /**
     * Tells whether the last command was a hint, which must stay together with the next command.
     */
    public boolean hasHint() {
        return hint != null;
    }

    /**
     * Returns a non-empty request with its command's original name as the first word.
     *
     * @throws IOException if the name could mean either of two commands
     */
    public Request resolve(Request request) throws IOException {
        Bytes word = request.get(0);
        String hinted = hint == null ? null : PropagatedName.originalNameIn(hint, word);
        hint = null;
        if (hinted != null) {
            return named(hinted, request);
        }
        if (request.count() == 2 && word.is("ping") && PropagatedName.isHint(request.get(1))) {
            annotate(request.get(1));
            return request;
        }
        Command renamed = commands.renamedTo(word);
        if (renamed == null) {
            return request;
        }
        Command original = commands.named(word);
        return original == null || meansRenamed(original, renamed)
                ? named(renamed.name(), request)
                : request;
    }

    /**
     * Tells whether a word means the command renamed to it, and not the one originally so named.
     */
    private boolean meansRenamed(Command original, Command renamed) throws IOException {
        if (!isPropagated(original) || !isPropagated(renamed)) {
            return isPropagated(renamed);
        }
        if (author == Author.UNKNOWN) {
            throw new IOException(
                    "under rename-command, '%s' could also mean '%s'"
                            .formatted(original.name(), renamed.name()));
        }
        return author == Author.REDIS;
    }

    private static boolean isPropagated(Command command) {
        return command.has(CommandFlag.WRITE)
                || command.has(CommandFlag.MAY_REPLICATE)
                || List.of("select", "multi", "exec", "ping", "replconf").contains(command.name())
                || command.subcommands().stream().anyMatch(RenamedCommandResolver::isPropagated);
    }

    private static Request named(String name, Request request) {
        List<Bytes> words = new ArrayList<>(request.from(0));
        words.set(0, Bytes.of(name));
        return Request.of(words);
    }
}
