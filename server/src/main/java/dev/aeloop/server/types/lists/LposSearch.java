package dev.aeloop.server.types.lists;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The arguments of LPOS, and the search that they describe.
 *
 * @param rank which match is the first to report; if negative, counting from the right
 * @param count how many to report in an array: 0 for all, or {@link #ONE} for a single index and no
 *     array
 * @param maxCompared how many elements to look at, or 0 for all
 */
record LposSearch(Bytes element, long rank, long count, long maxCompared) {
    private static final long ONE = -1;

    static LposSearch parse(Call call) {
        long rank = 1;
        long count = ONE;
        long maxCompared = 0;
        for (int i = 3; i < call.count(); i += 2) {
            Bytes option = call.arg(i);
            if (option.is("rank")) {
                rank = parseRank(call, i + 1);
            } else if (option.is("count")) {
                count = call.longArg(i + 1, 0, Long.MAX_VALUE, "ERR COUNT can't be negative");
            } else if (option.is("maxlen")) {
                maxCompared =
                        call.longArg(i + 1, 0, Long.MAX_VALUE, "ERR MAXLEN can't be negative");
            } else {
                throw Errors.syntax();
            }
        }
        return new LposSearch(call.arg(2), rank, count, maxCompared);
    }

    private static long parseRank(Call call, int index) {
        long rank = call.longArg(index, -Long.MAX_VALUE, Long.MAX_VALUE);
        if (rank == 0) {
            throw new CommandException(
                    "ERR RANK can't be zero: use 1 to start from the first match, 2 from the"
                            + " second ... or use negative to start from the end of the list");
        }
        return rank;
    }

    void answer(@Nullable ListValue list, RespWriter reply) {
        int mark = reply.size();
        long found = list == null ? 0 : writeIndexes(list, reply);
        if (count != ONE) {
            reply.arrayAt(mark, found);
        } else if (found == 0) {
            reply.nil();
        }
    }

    private long writeIndexes(ListValue list, RespWriter reply) {
        ListEnd end = rank < 0 ? ListEnd.RIGHT : ListEnd.LEFT;
        long toSkip = Math.abs(rank) - 1;
        long wanted = count == 0 ? Long.MAX_VALUE : Math.max(count, 1);
        long compared = maxCompared == 0 ? list.size() : Math.min(maxCompared, list.size());
        long[] matches = {0};
        list.find(
                element,
                end,
                compared,
                index -> {
                    if (++matches[0] > toSkip) {
                        reply.integer(index);
                    }
                    return matches[0] - toSkip < wanted;
                });
        return Math.max(matches[0] - toSkip, 0);
    }
}
