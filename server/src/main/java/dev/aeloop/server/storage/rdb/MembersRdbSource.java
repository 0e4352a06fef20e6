package dev.aeloop.server.storage.rdb;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.storage.index.MemberMap;
import dev.aeloop.server.storage.index.Members;
import dev.aeloop.server.storage.packed.Items;
import dev.aeloop.server.storage.pages.Pages;

/** Writes a set or a hash: the count, then each member, followed by its value if it has one. */
public final class MembersRdbSource implements WriteStep.Source {
    private final Bytes view = new Bytes();
    private final Members members;
    private final Items items;
    private final boolean hasValues;
    private int id = Members.NONE;

    public MembersRdbSource(Pages pages, Members members, boolean hasValues) {
        this.members = members;
        this.hasValues = hasValues;
        items = new Items(pages);
    }

    @Override
    public boolean writeTo(WriteStep step) {
        if (id == Members.NONE) {
            step.length(members.size());
            id = members.next(id);
        }
        for (; id != Members.NONE && step.hasRoom(); id = members.nextToSave(id)) {
            if (members instanceof MemberMap map) {
                long entry = map.entry(id);
                step.item(items, entry, view);
                if (hasValues) {
                    step.item(items, entry + items.size(entry), view);
                }
            } else {
                step.string(members.member(id, view));
            }
        }
        return id != Members.NONE;
    }
}
