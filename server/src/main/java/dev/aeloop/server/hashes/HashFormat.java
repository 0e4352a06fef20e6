package dev.aeloop.server.hashes;

import dev.aeloop.server.bytes.Bytes;
import dev.aeloop.server.bytes.SipHash;
import dev.aeloop.server.config.Config;
import dev.aeloop.server.index.MemberMap;
import dev.aeloop.server.index.Members;
import dev.aeloop.server.members.PackedMap;
import dev.aeloop.server.rdb.Elements;
import dev.aeloop.server.rdb.Form;
import dev.aeloop.server.rdb.Format;
import dev.aeloop.server.rdb.Listpack;
import dev.aeloop.server.rdb.MemberSource;
import dev.aeloop.server.rdb.RdbInput;
import dev.aeloop.server.rdb.Sieve;
import dev.aeloop.server.rdb.Step;
import dev.aeloop.server.rdb.ValueWriter;
import dev.aeloop.server.rdb.Ziplist;
import dev.aeloop.server.rdb.Zipmap;
import dev.aeloop.server.store.Value;
import java.io.IOException;

/** Hashes in RDB. One is written as its fields and values, whatever form it has. */
public final class HashFormat implements Format {
    private static final int MAX_KEPT_BYTES = 64 << 10;

    private final HashLimits limits;
    private final Sieve sieve = new Sieve();

    /**
     * A small hash is built here and then copied, so that it neither grows nor has room to spare.
     */
    private PackedMap draft = new PackedMap();

    public HashFormat(Config config, SipHash hasher) {
        limits = new HashLimits(config, hasher);
    }

    @Override
    public ValueWriter writerOf(Value value) {
        MemberMap fields = ((HashValue) value).fields();
        return Step.writer(Form.HASH, new MemberSource(fields, fields));
    }

    @Override
    public Value read(Form form, RdbInput in) throws IOException {
        Elements elements =
                switch (form) {
                    case HASH_ZIPMAP -> new Zipmap(in);
                    case HASH_ZIPLIST -> new Ziplist(in);
                    case HASH_LISTPACK -> new Listpack(in);
                    default -> in.strings(2);
                };
        draft.clear();
        var hash = new HashValue(draft);
        try {
            fill(hash, elements, in);
            return hash.fields() == draft ? hash.copy() : hash;
        } finally {
            if (draft.memoryBytes() > MAX_KEPT_BYTES) {
                draft = new PackedMap();
            }
        }
    }

    private void fill(HashValue hash, Elements elements, RdbInput in) throws IOException {
        hash.expect(elements.expectedCount() / 2, limits);
        sieve.reset();
        while (elements.hasNext()) {
            Bytes field = elements.next();
            if (sieve.mayRepeat(field) && hash.fields().find(field) != Members.NONE) {
                throw in.damage("a hash has a field twice");
            }
            hash.addNew(field, elements.next(), limits);
        }
    }
}
