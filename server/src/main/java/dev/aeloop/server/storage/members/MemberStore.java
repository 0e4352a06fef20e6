package dev.aeloop.server.storage.members;

import static dev.aeloop.server.storage.index.Members.NONE;
import static dev.aeloop.server.storage.pages.Pages.ROOT;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.SipHash;
import dev.aeloop.server.storage.index.MemberMap;
import dev.aeloop.server.storage.index.MemberTable;
import dev.aeloop.server.storage.index.Members;
import dev.aeloop.server.storage.packed.ElementBatch;
import dev.aeloop.server.storage.packed.Items;
import dev.aeloop.server.storage.pages.Pages;
import dev.aeloop.server.storage.slab.NativeMemory;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The members of a hash or a set, in one of three forms: an {@link Intset}, {@link PackedMembers}
 * or a {@link MemberTable}. The root's first byte gives the form and the {@link Encoding}.
 *
 * <p>The owner chooses the encoding, by Redis's rules, and the form mostly follows it. But a few
 * members stay packed even if one is long, since a table would be far larger and no faster. And
 * limits that are raised beyond what a root can hold give a table, whose order is arbitrary.
 *
 * <p>This object is a view of the value that its pages are pointed at.
 */
public final class MemberStore {
    static final int HEADER_BYTES = 1;

    private enum Form {
        INTSET,
        PACKED,
        TABLE
    }

    private static final List<Form> FORMS = List.of(Form.values());
    private static final List<Encoding> ENCODINGS = List.of(Encoding.values());
    private static final int FORM_BITS = 2;

    // How far a hashtable stays packed. These bound a search, a change, and the copy into a table.
    private static final int MAX_PACKED_HASHTABLE_SIZE = 128;
    private static final int MAX_PACKED_HASHTABLE_ROOT_BYTES = Pages.MAX_INLINE_BYTES;
    private static final int MAX_PACKED_HASHTABLE_BYTES = 256 * 1024;

    /** The most that one change adds to a packed root: a batch, or a member and a value. */
    private static final int MAX_ENTRY_BYTES = 2 * (Items.MAX_EMBEDDED_BYTES + Short.BYTES);

    /** The most that the item of an integer takes. */
    private static final int MAX_INTEGER_BYTES = 1 + Long.BYTES;

    private final Pages pages;
    private final NativeMemory memory;
    private final SipHash hasher;
    private final boolean hasValues;
    private final Intset intset;
    private final PackedMembers packed;

    /** Made when it is first needed, since many views are made for one look at a small value. */
    private @Nullable MemberTable table;

    // While the root is empty, these say what the first member will start.
    private Form form = Form.PACKED;
    private Encoding encoding = Encoding.LISTPACK;

    /** Creates a view for a hash, whose members have values, or else for a set. */
    public MemberStore(Pages pages, SipHash hasher, boolean hasValues) {
        this.pages = pages;
        this.hasher = hasher;
        this.hasValues = hasValues;
        memory = pages.memory();
        intset = new Intset(pages);
        packed = new PackedMembers(pages, hasValues);
    }

    /** Reads the value's state. Call it whenever the pages have been pointed at another value. */
    public void load() {
        if (pages.length(ROOT) == 0) {
            form = hasValues ? Form.PACKED : Form.INTSET;
            encoding = hasValues ? Encoding.LISTPACK : Encoding.INTSET;
        } else {
            int header = memory.getByte(pages.read(ROOT));
            form = FORMS.get(header & ((1 << FORM_BITS) - 1));
            encoding = ENCODINGS.get(header >>> FORM_BITS);
        }
        if (form == Form.TABLE) {
            tableView().load();
        } else if (form == Form.INTSET) {
            intset.load();
        }
    }

    public Encoding encoding() {
        return encoding;
    }

    /** Returns the current form, for reading. */
    public Members members() {
        return form == Form.INTSET ? intset : map();
    }

    /** Returns a hash's current form, for reading and for setting a prepared value. */
    public MemberMap map() {
        return form == Form.TABLE ? tableView() : packed;
    }

    public @Nullable MemberTable table() {
        return form == Form.TABLE ? tableView() : null;
    }

    /** Tells whether it has its last form and encoding, so that no change needs preparing. */
    public boolean isHashtable() {
        return form == Form.TABLE && encoding == Encoding.HASHTABLE;
    }

    /** Takes a form for members that are too many to pack. Ids may change. */
    public void prepareHashtable() {
        convert(Form.TABLE, Encoding.HASHTABLE);
    }

    /**
     * Takes an encoding, and a form with room for a change. Ids may change.
     *
     * @param size how many members there will be
     * @param addedBytes the length of the member and the value that will be written
     */
    public void prepare(Encoding wanted, int size, long addedBytes) {
        convert(formFor(wanted, size, addedBytes), wanted);
    }

    /** Adds a new member to a set that has been {@linkplain #prepare prepared} for it. */
    public void add(Bytes member) {
        boolean isFirst = pages.length(ROOT) == 0;
        members().add(member);
        if (isFirst) {
            writeHeader();
        }
    }

    /** Adds a new member to a hash that has been {@linkplain #prepare prepared} for it. */
    public void add(Bytes member, Bytes value) {
        boolean isFirst = pages.length(ROOT) == 0;
        map().add(member, value);
        if (isFirst) {
            writeHeader();
        }
    }

    /**
     * Adds a batch of new members to a listpack that has some, and that is to have {@code size}.
     * Returns false, having added none, if that would need another form.
     */
    public boolean tryAddAll(ElementBatch batch, int size) {
        boolean fits =
                form == Form.PACKED
                        && encoding == Encoding.LISTPACK
                        && pages.length(ROOT) > 0
                        && formFor(encoding, size, 0) == Form.PACKED;
        if (fits) {
            packed.addAll(batch);
        }
        return fits;
    }

    /** Removes a member, and tells whether it was there. Ids may change. */
    public boolean remove(Bytes member) {
        boolean found = members().remove(member);
        if (found && form == Form.TABLE) {
            tableView().compact();
        }
        return found;
    }

    /** Removes a member. Ids may change. */
    public void remove(int id) {
        members().remove(id);
        if (form == Form.TABLE) {
            tableView().compact();
        }
    }

    /** Makes an empty store equal to this one. */
    public void copyTo(MemberStore empty) {
        copyTo(empty, form, encoding);
    }

    private Form formFor(Encoding wanted, int size, long addedBytes) {
        if (wanted == Encoding.INTSET) {
            boolean staysTable = form == Form.TABLE && encoding == Encoding.INTSET;
            return size > Intset.MAX_SIZE || staysTable ? Form.TABLE : Form.INTSET;
        }
        if (form == Form.TABLE) {
            return Form.TABLE;
        }
        long rootBytes = form == Form.INTSET ? (long) size * MAX_INTEGER_BYTES : pages.length(ROOT);
        boolean fits =
                wanted == Encoding.LISTPACK
                        ? size <= PackedMembers.MAX_SIZE
                                && rootBytes + MAX_ENTRY_BYTES <= Pages.MAX_BYTES
                        : size <= MAX_PACKED_HASHTABLE_SIZE
                                && rootBytes <= MAX_PACKED_HASHTABLE_ROOT_BYTES
                                && pages.pageBytes() + addedBytes <= MAX_PACKED_HASHTABLE_BYTES;
        return fits ? Form.PACKED : Form.TABLE;
    }

    private void convert(Form newForm, Encoding newEncoding) {
        if (newForm == form && newEncoding == encoding) {
            return;
        }
        if (pages.length(ROOT) == 0 && newForm != Form.TABLE) {
            begin(newForm, newEncoding);
        } else if (newForm != form) {
            rebuild(newForm, newEncoding);
        } else {
            encoding = newEncoding;
            writeHeader();
        }
    }

    /** Copies the members into another form, which then replaces this one. */
    private void rebuild(Form newForm, Encoding newEncoding) {
        Pages detached = pages.newDetached();
        try {
            copyTo(new MemberStore(detached, hasher, hasValues), newForm, newEncoding);
        } catch (OutOfMemoryError e) {
            detached.release();
            throw e;
        }
        pages.replaceWith(detached);
        load();
    }

    private void begin(Form firstForm, Encoding firstEncoding) {
        form = firstForm;
        encoding = firstEncoding;
        if (form == Form.TABLE) {
            pages.resize(ROOT, HEADER_BYTES + MemberTable.STATE_BYTES);
            writeHeader();
            tableView().create();
        } else if (form == Form.INTSET) {
            intset.load();
        }
    }

    private void copyTo(MemberStore empty, Form newForm, Encoding newEncoding) {
        empty.begin(newForm, newEncoding);
        Members members = members();
        var member = new Bytes();
        var value = new Bytes();
        for (int id = members.next(NONE); id != NONE; id = members.next(id)) {
            if (hasValues) {
                empty.add(members.member(id, member), map().value(id, value));
            } else {
                empty.add(members.member(id, member));
            }
        }
    }

    private MemberTable tableView() {
        if (table == null) {
            table = new MemberTable(pages, hasher, HEADER_BYTES, hasValues);
        }
        return table;
    }

    private void writeHeader() {
        memory.putByte(pages.edit(ROOT), (encoding.ordinal() << FORM_BITS) | form.ordinal());
    }
}
