package dev.aeloop.server.durability.aof;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.durability.snapshot.SnapshotFormat;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.keyspace.StringValue;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.rdb.RdbOutput;
import dev.aeloop.server.storage.rdb.RdbType;
import dev.aeloop.server.storage.rdb.ValueWriter;
import dev.aeloop.server.storage.rdb.WriteStep;
import dev.aeloop.server.types.hashes.HashIterator;
import dev.aeloop.server.types.hashes.HashValue;
import dev.aeloop.server.types.lists.ListIterator;
import dev.aeloop.server.types.lists.ListValue;
import dev.aeloop.server.types.sets.SetIterator;
import dev.aeloop.server.types.sets.SetValue;
import dev.aeloop.server.types.streams.StreamAofRewrite;
import dev.aeloop.server.types.streams.StreamValue;
import dev.aeloop.server.types.zsets.ZsetIterator;
import dev.aeloop.server.types.zsets.ZsetValue;
import java.util.Iterator;
import java.util.List;

/** Writes a snapshot as the commands that rebuild it, for {@code aof-use-rdb-preamble no}. */
final class CommandSnapshotFormat implements SnapshotFormat {

    private final long timestamp;

    /** The timestamp may be {@link IncrAofFile#NO_TIMESTAMP}. */
    CommandSnapshotFormat(long timestamp) {
        this.timestamp = timestamp;
    }

    @Override
    public void begin(RdbOutput out, List<Bytes> libraries, Keyspace keyspace) {
        if (timestamp != IncrAofFile.NO_TIMESTAMP) {
            WriteStep.Source annotation =
                    step -> {
                        step.raw(Bytes.of(IncrAofFile.annotationOf(timestamp)));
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
    public void string(RdbOutput out, Bytes key, Bytes string, long expireAt, int lruOrLfu) {
        writeAll(out, writerOf(set(key, string), key, expireAt));
    }

    @Override
    public ValueWriter beginValue(
            RdbOutput out, Bytes key, Value value, long expireAt, int lruOrLfu) {
        return writerOf(commandsFor(key, value), key, expireAt);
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
            case LIST -> new BatchedCommands("RPUSH", key, new ListIterator((ListValue) value));
            case SET -> new BatchedCommands("SADD", key, new SetIterator((SetValue) value));
            case HASH -> new BatchedCommands("HMSET", key, new HashIterator((HashValue) value));
            case ZSET -> new BatchedCommands("ZADD", key, new ZsetIterator((ZsetValue) value));
            case STREAM -> new StreamAofRewrite(key, (StreamValue) value);
        };
    }

    private static Iterator<List<Bytes>> set(Bytes key, Bytes string) {
        return List.of(List.of(Bytes.of("SET"), key, string)).iterator();
    }

    private static ValueWriter writerOf(Iterator<List<Bytes>> commands, Bytes key, long expireAt) {
        return writerOf(step -> {
            while (commands.hasNext()) {
                if (!step.hasRoom()) {
                    return true;
                }
                write(step, commands.next());
            }
            if (expireAt != Database.NEVER) {
                write(
                        step,
                        List.of(Bytes.of("PEXPIREAT"), key, Bytes.of(String.valueOf(expireAt))));
            }
            return false;
        });
    }

    /**
     * Uses a {@link Step} only because it splits long strings. No type byte is written, so any RDB
     * type will do.
     */
    private static ValueWriter writerOf(WriteStep.Source source) {
        return WriteStep.writer(RdbType.STRING, source);
    }

    private static void write(RdbOutput out, List<Bytes> command) {
        writeAll(
                out,
                writerOf(step -> {
                    write(step, command);
                    return false;
                }));
    }

    private static void write(WriteStep step, List<Bytes> command) {
        // Only the framing goes through the writer, so that a long word is not copied at once.
        var framing = new RespWriter();
        framing.array(command.size());
        for (Bytes word : command) {
            framing.bulkHeader(word.length());
            drain(framing, step);
            step.raw(word);
            framing.bulkEnd();
        }
        drain(framing, step);
    }

    private static void drain(RespWriter framing, WriteStep step) {
        step.raw(new Bytes().point(framing.bytes(), 0, framing.size()));
        framing.clear();
    }

    private static void writeAll(RdbOutput out, ValueWriter writer) {
        for (boolean more = true; more; ) {
            more = writer.writeSome(out);
        }
    }
}
