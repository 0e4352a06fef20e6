package dev.aeloop.server.types.streams;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.FAST;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.READONLY;
import static dev.aeloop.server.dispatch.metadata.KeyUse.INSPECTS;
import static dev.aeloop.server.dispatch.metadata.KeyUse.READS;

import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.dispatch.metadata.CommandGroup;

/** Reads a stream's entries by their IDs. */
public final class StreamRangeCommands implements CommandFamily {
    private final StreamIdFormatter ids = new StreamIdFormatter();

    @Override
    public CommandGroup group() {
        return CommandGroup.STREAM;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add("xlen key", 2, StreamRangeCommands::xlen)
                .is(READONLY, FAST)
                .key(1, INSPECTS)
                .does("Counts a stream's entries.");
        commands.add("xrange key start end [COUNT count]", -4, call -> range(call, false))
                .is(READONLY)
                .key(1, READS)
                .does("Returns the entries between two IDs, oldest first.");
        commands.add("xrevrange key end start [COUNT count]", -4, call -> range(call, true))
                .is(READONLY)
                .key(1, READS)
                .does("Returns the entries between two IDs, newest first.");
    }

    private static void xlen(Call call) {
        StreamValue stream = call.db().read(call.arg(1), StreamValue.class);
        call.reply().integer(stream == null ? 0 : stream.entries.count());
    }

    private void range(Call call, boolean backward) {
        StreamId low = StreamIdParser.rangeStart(call.arg(backward ? 3 : 2));
        StreamId high = StreamIdParser.rangeEnd(call.arg(backward ? 2 : 3));
        long count = Long.MAX_VALUE;
        for (int i = 4; i < call.count(); i += 2) {
            if (!call.arg(i).is("count")) {
                throw Errors.syntax();
            }
            count = call.longArg(i + 1);
        }
        StreamValue stream = call.db().read(call.arg(1), StreamValue.class);
        if (stream == null) {
            call.reply().array(0);
        } else if (count <= 0) {
            call.reply().nilArray();
        } else {
            StreamEntries entries = stream.entries;
            StreamCursor cursor =
                    backward ? entries.backward(low, high) : entries.forward(low, high);
            cursor.writeUpTo(count, call.reply(), ids);
        }
    }
}
