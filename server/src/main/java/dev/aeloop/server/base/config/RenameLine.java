package dev.aeloop.server.base.config;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Words;
import java.util.List;
import java.util.stream.Stream;

/** A command's new name, which is empty if nobody may call it. */
public record RenameLine(String from, String to) implements RepeatedDirective {
    static List<RenameLine> parse(List<Bytes> arguments) {
        if (arguments.equals(List.of(new Bytes()))) {
            return List.of();
        }
        if (arguments.size() != 2) {
            throw new ConfigException("wrong number of arguments");
        }
        return List.of(new RenameLine(arguments.get(0).toString(), arguments.get(1).toString()));
    }

    static List<RenameLine> merge(List<RenameLine> earlier, List<RenameLine> later) {
        return Stream.concat(earlier.stream(), later.stream()).toList();
    }

    @Override
    public List<String> words() {
        return List.of("rename-command", from, to);
    }

    /** Leaves the new name out, since that serves as a password. */
    @Override
    public String toString() {
        return "rename-command " + Words.quote(Bytes.of(from));
    }
}
