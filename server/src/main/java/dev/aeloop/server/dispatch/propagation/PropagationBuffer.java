package dev.aeloop.server.dispatch.propagation;

import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.storage.keyspace.Database;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** The current unit's commands for one sink, encoded in RESP. */
final class PropagationBuffer {
    private static final int NO_DATABASE = -1;

    final Propagator.Sink sink;
    final PropagationTarget target;

    private final RespWriter out = RespWriter.segmented();
    private final SinkOutput sinkOutput;
    private final Map<String, PropagatedName> aliases;
    private final byte[] multi;
    private final byte[] exec;
    private int selected = NO_DATABASE;
    private int commandCount;
    private int commandStart;

    /** How many words the current command has, if its array header is yet to be inserted. */
    private int wordCount;

    PropagationBuffer(
            Propagator.Sink sink, PropagationTarget target, Map<String, PropagatedName> aliases) {
        this.sink = sink;
        sinkOutput = new SinkOutput(sink);
        this.target = target;
        this.aliases = target == PropagationTarget.AOF ? forAof(aliases) : aliases;
        multi = encode("MULTI");
        exec = encode("EXEC");
    }

    /**
     * Keeps MULTI and EXEC under their original names in the AOF if only one of them is renamed.
     * Otherwise redis-check-aof would see the other unpaired, and its --fix would cut the file
     * there.
     */
    private static Map<String, PropagatedName> forAof(Map<String, PropagatedName> aliases) {
        if (aliases.containsKey("multi") == aliases.containsKey("exec")) {
            return aliases;
        }
        String name = aliases.containsKey("multi") ? "multi" : "exec";
        Map<String, PropagatedName> paired = new HashMap<>(aliases);
        paired.put(name, new PropagatedName(name, name));
        return paired;
    }

    /** Adds a request, whose words have to stay as they are until the unit is flushed. */
    void add(Database db, Request request) {
        if (!aliases.isEmpty()) {
            begin(db, request.get(0).toString());
            request.from(1).forEach(argument -> nextWord().bulkByReference(argument));
            return;
        }
        begin(db);
        out.array(request.count());
        for (int i = 0; i < request.count(); i++) {
            out.bulkByReference(request.get(i));
        }
    }

    /** Begins a command, whose arguments follow through {@link #nextWord}. */
    void begin(Database db, String originalName) {
        begin(db);
        String name = writeHint(out, originalName);
        commandStart = out.size();
        nextWord().bulk(name);
    }

    private void begin(Database db) {
        endCommand();
        if (selected != db.id()) {
            selected = db.id();
            String select = writeHint(out, "SELECT");
            out.array(2);
            out.bulk(select);
            out.bulk(selected);
        }
        commandCount++;
    }

    /** Writes a command's hint if it has one, and returns the name to write for the command. */
    private String writeHint(RespWriter writer, String originalName) {
        PropagatedName alias =
                aliases.isEmpty() ? null : aliases.get(originalName.toLowerCase(Locale.ROOT));
        if (alias == null) {
            return originalName;
        }
        if (target == PropagationTarget.REPLICAS) {
            // PING is safe to use: if it were renamed, no replica could complete the handshake.
            writer.array(2);
            writer.bulk("PING");
            writer.bulk(alias.hint());
        } else {
            writer.annotation(alias.hint());
        }
        return alias.name();
    }

    private byte[] encode(String originalName) {
        return RespWriter.encode(writer -> {
            String name = writeHint(writer, originalName);
            writer.array(1);
            writer.bulk(name);
        });
    }

    /** Returns where the command's next word has to be written. */
    RespWriter nextWord() {
        wordCount++;
        return out;
    }

    /**
     * Passes the unit to the sink. Expiries need no MULTI, since they do not depend on each other.
     */
    void flush(boolean onlyExpiries) {
        if (commandCount == 0) {
            return;
        }
        try {
            endCommand();
            boolean wraps = commandCount > 1 && !onlyExpiries;
            if (wraps) {
                sink.append(multi, multi.length);
            }
            sinkOutput.writeUnit(out);
            if (wraps) {
                sink.append(exec, exec.length);
            }
        } catch (OutOfMemoryError e) {
            drop();
        } finally {
            clear();
        }
    }

    void drop() {
        clear();
        selected = NO_DATABASE;
        sink.missedChange();
    }

    private void clear() {
        commandCount = 0;
        wordCount = 0;
        out.clear();
    }

    private void endCommand() {
        if (wordCount > 0) {
            out.arrayAt(commandStart, wordCount);
            wordCount = 0;
        }
    }
}
