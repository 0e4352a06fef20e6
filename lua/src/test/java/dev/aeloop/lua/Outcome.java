package dev.aeloop.lua;

import dev.aeloop.lua.library.BaseLibrary;
import dev.aeloop.lua.library.CoroutineLibrary;
import dev.aeloop.lua.library.MathLibrary;
import dev.aeloop.lua.library.StringLibrary;
import dev.aeloop.lua.library.TableLibrary;
import dev.aeloop.lua.number.Numbers;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Locale;
import java.util.StringJoiner;

/** Runs a chunk, and writes what came of it in the notation of {@code record.lua}. */
final class Outcome {
    private static final int MAX_DEPTH = 4;

    private Outcome() {}

    /** Makes a state with every library. */
    static Lua newState() {
        var lua = new Lua();
        BaseLibrary.install(lua);
        lua.globals().set("coroutine", CoroutineLibrary.create(lua));
        lua.globals().set("string", StringLibrary.create(lua));
        lua.globals().set("table", TableLibrary.create(lua));
        lua.globals().set("math", MathLibrary.create(lua));
        return lua;
    }

    static String of(Lua lua, String chunk) {
        try {
            var results = new StringJoiner(", ", "= ", "").setEmptyValue("=");
            for (Object result : Values.all(lua.run(lua.compile(chunk, "=case")))) {
                results.add(show(result, 0));
            }
            return results.toString();
        } catch (LuaError error) {
            return "! " + show(error.value(), 0);
        }
    }

    private static String show(Object value, int depth) {
        if (value == null) {
            return "nil";
        }
        if (value instanceof Boolean truth) {
            return truth.toString();
        }
        if (value instanceof String text) {
            return quote(text);
        }
        if (value instanceof Double number && number.isNaN()) {
            return "nan";
        }
        if (value instanceof Double number) {
            String brief = Numbers.print(number);
            return number.equals(Numbers.parse(brief)) ? brief : Numbers.print(number, 17);
        }
        if (value instanceof Table table && depth < MAX_DEPTH) {
            return showTable(table, depth + 1);
        }
        return "<" + Values.typeOf(value) + ">";
    }

    private static String quote(String text) {
        var quoted = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            if (c == '"' || c == '\\' || c == '\n') {
                quoted.append('\\').append(c == '\n' ? 'n' : c);
            } else if (c < ' ' || c > '~') {
                quoted.append(String.format(Locale.ROOT, "\\%03d", (int) c));
            } else {
                quoted.append(c);
            }
        }
        return quoted.append('"').toString();
    }

    private static String showTable(Table table, int depth) {
        var items = new ArrayList<String>();
        var listed = new HashSet<Object>();
        for (int i = 1; table.get(i) != null; i++) {
            listed.add((double) i);
            items.add(show(table.get(i), depth));
        }
        for (int slot = table.nextSlot(0); slot >= 0; slot = table.nextSlot(slot + 1)) {
            Object key = table.keyAt(slot);
            if (!listed.contains(key)) {
                items.add("[" + show(key, depth) + "]=" + show(table.valueAt(slot), depth));
            }
        }
        items.subList(listed.size(), items.size()).sort(null);
        return "{" + String.join(", ", items) + "}";
    }
}
