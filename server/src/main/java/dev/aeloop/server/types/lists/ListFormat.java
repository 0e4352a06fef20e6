package dev.aeloop.server.types.lists;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.rdb.Elements;
import dev.aeloop.server.storage.rdb.Form;
import dev.aeloop.server.storage.rdb.Format;
import dev.aeloop.server.storage.rdb.Listpack;
import dev.aeloop.server.storage.rdb.RdbInput;
import dev.aeloop.server.storage.rdb.Step;
import dev.aeloop.server.storage.rdb.ValueWriter;
import dev.aeloop.server.storage.rdb.Ziplist;
import java.io.IOException;

/** Lists in RDB. One is written as its elements, which is quicker than to pack them anew. */
public final class ListFormat implements Format {
    // What a node of Redis 7 holds.
    private static final int ONE_ELEMENT = 1;
    private static final int LISTPACK = 2;

    private final ChunkLimit limit;

    public ListFormat(ChunkLimit limit) {
        this.limit = limit;
    }

    @Override
    public ValueWriter writerOf(Value value) {
        return Step.writer(Form.LIST, new Source((ListValue) value));
    }

    @Override
    public Value read(Form form, RdbInput in) throws IOException {
        var list = new ListValue(limit);
        switch (form) {
            case LIST -> addAll(list, in.strings(1));
            case LIST_ZIPLIST -> addAll(list, new Ziplist(in));
            default -> {
                for (long nodes = in.count(); nodes > 0; nodes--) {
                    readNode(form, in, list);
                }
            }
        }
        return list;
    }

    private static void readNode(Form form, RdbInput in, ListValue list) throws IOException {
        if (form == Form.LIST_OF_ZIPLISTS) {
            addAll(list, new Ziplist(in));
            return;
        }
        long kind = in.number();
        if (kind == LISTPACK) {
            addAll(list, new Listpack(in));
        } else if (kind == ONE_ELEMENT) {
            list.push(End.RIGHT, in.string());
        } else {
            throw in.damage("a list has a node of the unknown kind " + kind);
        }
    }

    private static void addAll(ListValue list, Elements elements) throws IOException {
        while (elements.hasNext()) {
            list.push(End.RIGHT, elements.next());
        }
    }

    private static final class Source implements Step.Source {
        private final Bytes view = new Bytes();
        private final Cursor cursor;
        private final long size;
        private long done;

        Source(ListValue list) {
            cursor = list.cursorAt(End.LEFT);
            size = list.size();
        }

        @Override
        public boolean writeTo(Step step) {
            if (done == 0) {
                step.length(size);
            }
            for (; done < size && step.hasRoom(); done++) {
                step.string(cursor.read(view));
                cursor.stepAwayFrom(End.LEFT);
            }
            return done < size;
        }
    }
}
