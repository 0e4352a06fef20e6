package dev.aeloop.server.dispatch.command;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.dispatch.metadata.CommandFlag;
import dev.aeloop.server.dispatch.propagation.CommandAlias;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Gives the commands of one AOF file or one replication link their own names back, whatever {@code
 * rename-command} has done here or where they were written.
 */
public final class RenamedCommandResolver {
    /**
     * Who wrote the commands. It matters only for a name that one write command took from another.
     */
    public enum Author {
        /** It uses a command's own name, unless a {@linkplain CommandAlias hint} comes first. */
        AELOOP,
        /** It uses the name that the client sent, and is taken to have the same renames. */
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

    /** Takes the text of an AOF's annotation, without its {@code #} and the end of its line. */
    public void annotate(Bytes text) {
        if (CommandAlias.isHint(text)) {
            hint = text.toString();
        }
    }

    /** Tells whether the last command was a hint, which must not be parted from the next. */
    public boolean hasHint() {
        return hint != null;
    }

    /**
     * Returns a request, which must not be blank, with its command's own name as the first word.
     *
     * @throws IOException if the name could mean either of two commands
     */
    public Request resolve(Request request) throws IOException {
        Bytes word = request.get(0);
        String hinted = hint == null ? null : CommandAlias.ownNameIn(hint, word);
        hint = null;
        if (hinted != null) {
            return named(hinted, request);
        }
        if (request.count() == 2 && word.is("ping") && CommandAlias.isHint(request.get(1))) {
            annotate(request.get(1));
            return request;
        }
        Command renamed = commands.renamedTo(word);
        if (renamed == null) {
            return request;
        }
        Command own = commands.named(word);
        return own == null || meansRenamed(own, renamed) ? named(renamed.name(), request) : request;
    }

    /** Decides between the command whose own name a word is, and the one that has taken it. */
    private boolean meansRenamed(Command own, Command renamed) throws IOException {
        if (!isPropagated(own) || !isPropagated(renamed)) {
            return isPropagated(renamed);
        }
        if (author == Author.UNKNOWN) {
            throw new IOException(
                    "under rename-command, '%s' could also mean '%s'"
                            .formatted(own.name(), renamed.name()));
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
