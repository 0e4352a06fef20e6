package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.index.MemberMap;
import dev.aeloop.server.storage.index.Members;
import org.jspecify.annotations.Nullable;

/** Writes a set or a hash: the count, then each member, followed by its value if it has one. */
public final class MembersRdbSource implements WriteStep.Source {
    private final Bytes view = new Bytes();
    private final Members members;
    private final @Nullable MemberMap values;
    private int id = Members.NONE;

    public MembersRdbSource(Members members, @Nullable MemberMap values) {
        this.members = members;
        this.values = values;
    }

    @Override
    public boolean writeTo(WriteStep step) {
        if (id == Members.NONE) {
            step.length(members.size());
            id = members.next(id);
        }
        for (; id != Members.NONE && step.hasRoom(); id = members.nextToSave(id)) {
            step.string(members.member(id, view));
            if (values != null) {
                step.string(values.value(id, view));
            }
        }
        return id != Members.NONE;
    }
}
