package dev.aeloop.server.types.sets;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.rdb.Elements;
import dev.aeloop.server.storage.rdb.Form;
import dev.aeloop.server.storage.rdb.Format;
import dev.aeloop.server.storage.rdb.Intset;
import dev.aeloop.server.storage.rdb.Listpack;
import dev.aeloop.server.storage.rdb.MemberSource;
import dev.aeloop.server.storage.rdb.RdbInput;
import dev.aeloop.server.storage.rdb.Sieve;
import dev.aeloop.server.storage.rdb.Step;
import dev.aeloop.server.storage.rdb.ValueWriter;
import java.io.IOException;

/** Sets in RDB. One is written as its members, whatever form it has. */
public final class SetFormat implements Format {
    private final SetLimits limits;
    private final Sieve sieve = new Sieve();

    public SetFormat(Config config, SipHash hasher) {
        limits = new SetLimits(config, hasher);
    }

    @Override
    public ValueWriter writerOf(Value value) {
        return Step.writer(Form.SET, new MemberSource(((SetValue) value).members(), null));
    }

    @Override
    public Value read(Form form, RdbInput in) throws IOException {
        Elements members =
                switch (form) {
                    case SET_INTSET -> new Intset(in);
                    case SET_LISTPACK -> new Listpack(in);
                    default -> in.strings(1);
                };
        var set = new SetValue();
        sieve.reset();
        while (members.hasNext()) {
            Bytes member = members.next();
            if (set.size() == 0) {
                set.expect(members.expectedCount(), member, limits);
            }
            if (sieve.mayRepeat(member) && set.contains(member)) {
                throw in.damage("a set has a member twice");
            }
            set.addNew(member, limits);
        }
        return set;
    }
}
