package dev.aeloop.server.types.hashes;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.storage.index.MemberMap;
import dev.aeloop.server.storage.index.Members;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.members.PackedMap;
import dev.aeloop.server.storage.rdb.Elements;
import dev.aeloop.server.storage.rdb.Form;
import dev.aeloop.server.storage.rdb.Format;
import dev.aeloop.server.storage.rdb.Listpack;
import dev.aeloop.server.storage.rdb.MemberSource;
import dev.aeloop.server.storage.rdb.RdbInput;
import dev.aeloop.server.storage.rdb.Sieve;
import dev.aeloop.server.storage.rdb.Step;
import dev.aeloop.server.storage.rdb.ValueWriter;
import dev.aeloop.server.storage.rdb.Ziplist;
import dev.aeloop.server.storage.rdb.Zipmap;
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
