package dev.aeloop.server.types.collections;

import static dev.aeloop.server.storage.index.Members.NONE;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.storage.index.HashIndex;
import dev.aeloop.server.storage.index.MemberTable;
import dev.aeloop.server.storage.index.Members;
import java.util.function.IntConsumer;
import java.util.random.RandomGenerator;

/** Chooses members at random, each with the same chance. */
public final class Sampler {
    /** The size of an empty bulk string in a reply. */
    private static final int MIN_ITEM_BYTES = 6;

    /** Drawing a random member from a table costs about as much as iterating over this many. */
    private static final int DRAW_COST = 8;

    /**
     * After this many draws, the shortest item so far is all but sure to be no longer than the
     * average of the rest.
     */
    private static final int TELLING_SAMPLE = 32;

    private static final int GOLDEN_RATIO = 0x9e3779b9;

    private final RandomGenerator random;
    private final Config config;

    public Sampler(RandomGenerator random, Config config) {
        this.random = random;
        this.config = config;
    }

    /** Reads the count that {@link #reply} takes. */
    public static long countArg(Call call, int index) {
        return call.longArg(index, -Long.MAX_VALUE, Long.MAX_VALUE);
    }

    /** Tells whether HRANDFIELD's or ZRANDMEMBER's count is followed by its one option. */
    public static boolean asksForPairs(Call call, long count, String option) {
        boolean pairs = call.count() == 4 && call.arg(3).is(option);
        if (call.count() > 3 && !pairs) {
            throw Errors.syntax();
        }
        if (pairs && Math.abs(count) > Long.MAX_VALUE / 2) {
            throw new CommandException("ERR value is out of range");
        }
        return pairs;
    }

    /** Counts the members that {@link #reply} will write. */
    public static long replyCount(Members members, long count) {
        return count < 0 ? -count : Math.min(count, members.size());
    }

    public int one(Members members) {
        return members.random(random);
    }

    /**
     * Calls {@code writer} with up to {@code count} distinct members or, for a negative count, with
     * exactly {@code -count} members that may repeat.
     */
    public void reply(RespWriter reply, Members members, long count, IntConsumer writer) {
        if (count < 0) {
            replyRepeating(reply, members, -count, writer);
            return;
        }
        for (int id : distinct(members, count)) {
            writer.accept(id);
        }
    }

    /**
     * Returns the ids of up to {@code count} distinct members. Removing them from last to first
     * keeps the remaining ids valid.
     */
    public int[] distinct(Members members, long count) {
        int[] ids = new int[(int) Math.min(count, members.size())];
        if (members instanceof MemberTable && ids.length < members.size() / DRAW_COST) {
            draw(members, ids);
        } else {
            select(members, ids);
        }
        return ids;
    }

    private void draw(Members members, int[] ids) {
        var drawn = new HashIndex();
        while (drawn.size() < ids.length) {
            int id = members.random(random);
            // The factor is odd, so no two ids have the same hash.
            int hash = id * GOLDEN_RATIO;
            if (drawn.candidate(hash, 0) == NONE) {
                ids[drawn.size()] = id;
                drawn.add(hash, id);
            }
        }
    }

    /**
     * Selection sampling: visits each member once, and takes it with probability wanted /
     * remaining.
     */
    private void select(Members members, int[] ids) {
        int id = NONE;
        int taken = 0;
        for (int remaining = members.size(); taken < ids.length; remaining--) {
            id = members.next(id);
            if (random.nextInt(remaining) < ids.length - taken) {
                ids[taken++] = id;
            }
        }
    }

    private void replyRepeating(RespWriter reply, Members members, long count, IntConsumer writer) {
        if (members instanceof MemberTable && count < members.size()) {
            repeat(reply, count, () -> writer.accept(members.random(random)));
        } else {
            int[] all = distinct(members, members.size());
            repeat(reply, count, () -> writer.accept(all[random.nextInt(all.length)]));
        }
    }

    /**
     * Writes {@code count} items. The collection's size does not bound such a reply, so {@code
     * proto-max-bulk-len} does.
     */
    public void repeat(RespWriter reply, long count, Runnable writeOne) {
        long maxBytes = Math.min(config.get(Settings.PROTO_MAX_BULK_LEN), Integer.MAX_VALUE / 2);
        if (count > maxBytes / MIN_ITEM_BYTES) {
            throw tooLong();
        }
        long end = reply.size() + maxBytes;
        int shortest = Integer.MAX_VALUE;
        for (long written = 0; written < count; written++) {
            // Refuse a reply that is sure to be too long before it fills the heap.
            long itemBytes = written < TELLING_SAMPLE ? MIN_ITEM_BYTES : shortest;
            int before = reply.size();
            if (before + (count - written) * itemBytes > end) {
                throw tooLong();
            }
            writeOne.run();
            shortest = Math.min(shortest, reply.size() - before);
        }
    }

    private static CommandException tooLong() {
        return new CommandException("ERR value is out of range, the reply would be too long");
    }
}
