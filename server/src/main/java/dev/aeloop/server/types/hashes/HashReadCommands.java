package dev.aeloop.server.types.hashes;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.FAST;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.READONLY;
import static dev.aeloop.server.dispatch.metadata.KeyUse.INSPECTS;
import static dev.aeloop.server.dispatch.metadata.KeyUse.READS;
import static dev.aeloop.server.storage.index.Members.NONE;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.dispatch.metadata.CommandTips;
import dev.aeloop.server.storage.index.MemberMap;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.types.collections.MemberScan;
import dev.aeloop.server.types.collections.Sampler;
import dev.aeloop.server.types.keys.ScanOptions;
import org.jspecify.annotations.Nullable;

/** Reads the fields of hashes. */
public final class HashReadCommands implements CommandFamily {
    private final Sampler sampler;
    private final Bytes view = new Bytes();

    public HashReadCommands(Config config, Keyspace keyspace) {
        sampler = new Sampler(keyspace, config);
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.HASH;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add("hget key field", 3, this::hget)
                .is(READONLY, FAST)
                .key(1, READS)
                .member(2)
                .does("Returns the value of a field.");
        commands.add("hmget key field [field ...]", -3, this::hmget)
                .is(READONLY, FAST)
                .key(1, READS)
                .member(2)
                .does("Returns the values of several fields.");
        commands.add("hlen key", 2, this::hlen)
                .is(READONLY, FAST)
                .key(1, INSPECTS)
                .does("Counts the fields of a hash.");
        commands.add("hstrlen key field", 3, this::hstrlen)
                .is(READONLY, FAST)
                .key(1, INSPECTS)
                .member(2)
                .does("Returns the length of a field's value.");
        commands.add("hexists key field", 3, this::hexists)
                .is(READONLY, FAST)
                .key(1, INSPECTS)
                .member(2)
                .does("Tells whether a hash has a field.");
        listing(commands, "hkeys key", true, false).does("Returns the fields of a hash.");
        listing(commands, "hvals key", false, true).does("Returns the values of a hash.");
        listing(commands, "hgetall key", true, true)
                .does("Returns the fields of a hash with their values.");
        commands.add("hrandfield key [count [WITHVALUES]]", -2, this::hrandfield)
                .is(READONLY)
                .key(1, READS)
                .hints(CommandTips.RANDOM_OUTPUT)
                .does("Returns fields of a hash, chosen at random.");
        commands.add("hscan key cursor [MATCH pattern] [COUNT count]", -3, this::hscan)
                .is(READONLY)
                .key(1, READS)
                .hints(CommandTips.RANDOM_OUTPUT)
                .does("Takes one step through the fields of a hash.");
    }

    private static Command listing(Declarer commands, String usage, boolean names, boolean values) {
        return commands.add(usage, 2, call -> list(call, names, values))
                .is(READONLY)
                .key(1, READS)
                .hints(CommandTips.RANDOM_ORDER);
    }

    private void hget(Call call) {
        writeValue(call.reply(), read(call), call.arg(2));
    }

    private void hmget(Call call) {
        HashValue hash = read(call);
        call.reply().array(call.count() - 2L);
        for (int i = 2; i < call.count(); i++) {
            writeValue(call.reply(), hash, call.arg(i));
        }
    }

    private static void writeValue(RespWriter reply, @Nullable HashValue hash, Bytes field) {
        int id = hash == null ? NONE : hash.fields().find(field);
        if (hash == null || id == NONE) {
            reply.nil();
        } else {
            hash.fields().writeValue(id, reply);
        }
    }

    private void hlen(Call call) {
        HashValue hash = read(call);
        call.reply().integer(hash == null ? 0 : hash.size());
    }

    private void hstrlen(Call call) {
        HashValue hash = read(call);
        Bytes value = hash == null ? null : hash.get(call.arg(2), view);
        call.reply().integer(value == null ? 0 : value.length());
    }

    private void hexists(Call call) {
        HashValue hash = read(call);
        call.reply().integer(hash != null && hash.fields().find(call.arg(2)) != NONE);
    }

    private static void list(Call call, boolean names, boolean values) {
        HashValue hash = read(call);
        RespWriter reply = call.reply();
        int size = hash == null ? 0 : hash.size();
        if (names && values) {
            reply.map(size);
        } else {
            reply.array(size);
        }
        if (hash != null) {
            MemberMap fields = hash.fields();
            for (int id = fields.next(NONE); id != NONE; id = fields.next(id)) {
                write(reply, fields, id, names, values);
            }
        }
    }

    private void hrandfield(Call call) {
        if (call.count() > 2) {
            sample(call);
            return;
        }
        HashValue hash = read(call);
        if (hash == null) {
            call.reply().nil();
        } else {
            hash.fields().writeMember(sampler.one(hash.fields()), call.reply());
        }
    }

    private void sample(Call call) {
        long count = Sampler.countArg(call, 2);
        boolean values = Sampler.asksForPairs(call, count, "withvalues");
        HashValue hash = read(call);
        RespWriter reply = call.reply();
        if (hash == null) {
            reply.array(0);
            return;
        }
        MemberMap fields = hash.fields();
        boolean nested = values && reply.isResp3();
        reply.array(Sampler.replyCount(fields, count) * (values && !nested ? 2 : 1));
        sampler.reply(
                reply,
                fields,
                count,
                id -> {
                    if (nested) {
                        reply.array(2);
                    }
                    write(reply, fields, id, true, values);
                });
    }

    private void hscan(Call call) {
        long cursor = ScanOptions.cursor(call.arg(2));
        HashValue hash = read(call);
        if (hash == null) {
            MemberScan.replyForMissingKey(call);
            return;
        }
        MemberMap fields = hash.fields();
        new MemberScan(call, fields, hash.isCompact())
                .reply(cursor, 2, id -> write(call.reply(), fields, id, true, true));
    }

    private static void write(
            RespWriter reply, MemberMap fields, int id, boolean name, boolean value) {
        if (name) {
            fields.writeMember(id, reply);
        }
        if (value) {
            fields.writeValue(id, reply);
        }
    }

    private static @Nullable HashValue read(Call call) {
        return call.db().read(call.arg(1), HashValue.class);
    }
}
