package dev.aeloop.server.durability.aof;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.durability.snapshot.Notation;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.keyspace.StringValue;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.rdb.Form;
import dev.aeloop.server.storage.rdb.RdbOutput;
import dev.aeloop.server.storage.rdb.Step;
import dev.aeloop.server.storage.rdb.ValueWriter;
import dev.aeloop.server.types.hashes.HashIterator;
import dev.aeloop.server.types.hashes.HashValue;
import dev.aeloop.server.types.lists.ListIterator;
import dev.aeloop.server.types.lists.ListValue;
import dev.aeloop.server.types.sets.SetIterator;
import dev.aeloop.server.types.sets.SetValue;
import dev.aeloop.server.types.streams.Stream;
import dev.aeloop.server.types.streams.StreamRebuild;
import dev.aeloop.server.types.zsets.SortedSet;
import dev.aeloop.server.types.zsets.SortedSetIterator;
import java.util.Iterator;
import java.util.List;

/** Writes a snapshot as the commands that rebuild it, for {@code aof-use-rdb-preamble no}. */
final class CommandNotation implements Notation {
    private static final Bytes LINE_END = Bytes.of("\r\n");

    private final long timestamp;

    /** The timestamp may be {@link Increment#NO_TIMESTAMP}. */
    CommandNotation(long timestamp) {
        this.timestamp = timestamp;
    }

    @Override
    public void begin(RdbOutput out, List<Bytes> libraries, Keyspace keyspace) {
        if (timestamp != Increment.NO_TIMESTAMP) {
            Step.Source annotation =
                    step -> {
                        step.raw(Bytes.of(Increment.annotationOf(timestamp)));
                        return false;
                    };
            writeAll(out, writerOf(annotation));
        }
        for (Bytes source : libraries) {
            write(out, List.of(Bytes.of("FUNCTION"), Bytes.of("LOAD"), source));
        }
    }

    @Override
    public void select(RdbOutput out, int database) {
        write(out, List.of(Bytes.of("SELECT"), Bytes.of(String.valueOf(database))));
    }

    @Override
    public void string(RdbOutput out, Bytes key, Bytes string, long deadline, int use) {
        writeAll(out, writerOf(set(key, string), key, deadline));
    }

    @Override
    public ValueWriter beginValue(RdbOutput out, Bytes key, Value value, long deadline, int use) {
        return writerOf(commandsFor(key, value), key, deadline);
    }

    @Override
    public boolean hasTrailer() {
        return false;
    }

    private static Iterator<List<Bytes>> commandsFor(Bytes key, Value value) {
        return switch (value.type()) {
            case STRING -> {
                var string = (StringValue) value;
                yield set(key, new Bytes().point(string.array(), 0, string.length()));
            }
            case LIST -> new Batches("RPUSH", key, new ListIterator((ListValue) value));
            case SET -> new Batches("SADD", key, new SetIterator((SetValue) value));
            case HASH -> new Batches("HMSET", key, new HashIterator((HashValue) value));
            case ZSET -> new Batches("ZADD", key, new SortedSetIterator((SortedSet) value));
            case STREAM -> new StreamRebuild(key, (Stream) value);
        };
    }

    private static Iterator<List<Bytes>> set(Bytes key, Bytes string) {
        return List.of(List.of(Bytes.of("SET"), key, string)).iterator();
    }

    private static ValueWriter writerOf(Iterator<List<Bytes>> commands, Bytes key, long deadline) {
        return writerOf(step -> {
            while (commands.hasNext()) {
                if (!step.hasRoom()) {
                    return true;
                }
                write(step, commands.next());
            }
            if (deadline != Database.NEVER) {
                write(
                        step,
                        List.of(Bytes.of("PEXPIREAT"), key, Bytes.of(String.valueOf(deadline))));
            }
            return false;
        });
    }

    /** A {@link Step} splits long strings up for us. No type byte is written, so any form does. */
    private static ValueWriter writerOf(Step.Source source) {
        return Step.writer(Form.STRING, source);
    }

    private static void write(RdbOutput out, List<Bytes> command) {
        writeAll(
                out,
                writerOf(step -> {
                    write(step, command);
                    return false;
                }));
    }

    private static void write(Step step, List<Bytes> command) {
        step.raw(Bytes.of("*" + command.size() + "\r\n"));
        for (Bytes word : command) {
            step.raw(Bytes.of("$" + word.length() + "\r\n"));
            step.raw(word);
            step.raw(LINE_END);
        }
    }

    private static void writeAll(RdbOutput out, ValueWriter writer) {
        for (boolean more = true; more; ) {
            more = writer.writeSome(out);
        }
    }
}
