package dev.aeloop.server.types.collections;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.storage.index.Members;
import dev.aeloop.server.types.keys.ScanOptions;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** One step of HSCAN or SSCAN. */
public final class MemberScan {
    private MemberScan() {}

    /**
     * Replies to one step. {@code writer} writes {@code itemsEach} items for each matching member.
     */
    public static void reply(
            Call call, Members members, long cursor, int itemsEach, IntConsumer writer) {
        if (members.size() == 0) {
            // For a missing key, Redis does not even check the options.
            ScanOptions.reply(call.reply(), 0, List.of());
            return;
        }
        ScanOptions options = ScanOptions.parse(call, 3, false);
        var view = new Bytes();
        IntStream.Builder found = IntStream.builder();
        long nextCursor =
                members.scan(
                        cursor,
                        options.count(),
                        id -> {
                            if (options.matches(members.member(id, view))) {
                                found.add(id);
                            }
                        });
        int[] ids = found.build().toArray();
        call.reply().array(2);
        call.reply().bulk(nextCursor);
        call.reply().array((long) ids.length * itemsEach);
        for (int id : ids) {
            writer.accept(id);
        }
    }
}
