package dev.aeloop.lua.library;

import dev.aeloop.lua.Args;
import dev.aeloop.lua.Lua;
import dev.aeloop.lua.Table;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code cmsgpack} library. */
public final class MessagePackLibrary {
    private static final int MAX_ARGUMENTS = Lua.MAX_RESULTS / 2;

    private MessagePackLibrary() {}

    public static Table create(Lua lua) {
        var library = new Table(lua);
        library.set("_NAME", "cmsgpack");
        library.set("_VERSION", "lua-cmsgpack 0.4.0");
        library.set("_DESCRIPTION", "MessagePack for Lua");
        return library.define("pack", MessagePackLibrary::pack)
                .define("unpack", args -> unpack(args, 0, 0))
                .define("unpack_one", args -> unpack(args, 1, (int) args.integer(2, 0)))
                .define(
                        "unpack_limit",
                        args -> unpack(args, (int) args.integer(2), (int) args.integer(3, 0)));
    }

    private static String pack(Args args) {
        if (args.count() == 0) {
            throw args.bad(0, "MessagePack pack needs input.");
        }
        if (args.count() > MAX_ARGUMENTS) {
            throw args.bad(0, "Too many arguments for MessagePack pack.");
        }
        var writer = new MessagePackWriter(args.lua());
        for (int i = 1; i <= args.count(); i++) {
            writer.write(args.get(i));
        }
        return writer.toString();
    }

    /**
     * Returns every value if both numbers are 0. Otherwise it returns the offset to go on from,
     * which is -1 at the end, and then at most {@code limit} values.
     */
    private static @Nullable Object[] unpack(Args args, int limit, int offset) {
        String data = args.string(1);
        if (offset < 0 || limit < 0) {
            // Redis shows the input's length as the limit.
            throw args.error(
                    "Invalid request to unpack with offset of "
                            + offset
                            + " and limit of "
                            + data.length()
                            + ".");
        }
        if (offset > data.length()) {
            throw args.error(
                    "Start offset " + offset + " greater than input length " + data.length() + ".");
        }
        boolean all = limit == 0 && offset == 0;
        var reader = new MessagePackReader(args, data, offset);
        List<@Nullable Object> values = new ArrayList<>();
        while (!reader.atEnd() && (all || values.size() < limit)) {
            if (values.size() + 1 >= Lua.MAX_RESULTS) {
                throw args.error(
                        "stack overflow (too many return values at once; use unpack_one or unpack_limit instead.)");
            }
            values.add(reader.read());
        }
        if (!all) {
            values.add(0, reader.atEnd() ? -1.0 : reader.position());
        }
        return values.toArray();
    }
}
