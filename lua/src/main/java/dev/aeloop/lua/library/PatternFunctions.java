package dev.aeloop.lua.library;

import dev.aeloop.lua.Args;
import dev.aeloop.lua.Bound;
import dev.aeloop.lua.Buffer;
import dev.aeloop.lua.Builtin;
import dev.aeloop.lua.Lua;
import dev.aeloop.lua.Table;
import dev.aeloop.lua.Values;
import org.jspecify.annotations.Nullable;

/** The functions of {@code string} that take a pattern. */
final class PatternFunctions {
    private static final String MAGIC = "^$*+?.([%-";

    // The longest text passed to indexOf, whose cost is the product of the lengths and which cannot
    // be interrupted.
    private static final int MAX_HEAD = 16;
    private static final int MAX_WINDOW = 1 << 16;

    /** Each window is copied, so it starts small and grows only while nothing is found. */
    private static final int MIN_WINDOW = 64;

    private PatternFunctions() {}

    static @Nullable Object find(Args args) {
        String subject = args.string(1);
        String pattern = args.string(2);
        int from = startOffset(args, subject);
        if (Values.isTrue(args.get(4)) || isPlain(pattern)) {
            int found = indexOf(args.lua(), subject, pattern, from);
            return found < 0 ? null : Values.of(found + 1.0, (double) (found + pattern.length()));
        }
        var match = new Match(args, subject, pattern, true);
        if (!match.find(from)) {
            return null;
        }
        var results = new Object[2 + match.captureCount()];
        results[0] = match.start() + 1.0;
        results[1] = (double) match.end();
        for (int i = 0; i < match.captureCount(); i++) {
            results[2 + i] = match.capture(i);
        }
        return results;
    }

    static @Nullable Object match(Args args) {
        String subject = args.string(1);
        var match = new Match(args, subject, args.string(2), true);
        return match.find(startOffset(args, subject)) ? match.captures() : null;
    }

    private static int startOffset(Args args, String subject) {
        return StringLibrary.offsetBefore(subject, args.integer(3, 1));
    }

    /**
     * Tells whether a pattern is plain text. Special characters count only before the first zero
     * byte.
     */
    private static boolean isPlain(String pattern) {
        for (int i = 0; i < pattern.length() && pattern.charAt(i) != 0; i++) {
            if (MAGIC.indexOf(pattern.charAt(i)) >= 0) {
                return false;
            }
        }
        return true;
    }

    private static int indexOf(Lua lua, String subject, String text, int from) {
        String head = text.substring(0, Math.min(text.length(), MAX_HEAD));
        int at = from;
        int window = MIN_WINDOW;
        while (true) {
            int end = at + Math.min(subject.length() - at, window);
            int offset = subject.substring(at, end).indexOf(head);
            int found = offset < 0 ? -1 : at + offset;
            window = found < 0 ? Math.min(2 * window, MAX_WINDOW) : MIN_WINDOW;
            lua.spend((long) (found < 0 ? end : found) - at + text.length());
            if (found < 0 ? end == subject.length() : subject.startsWith(text, found)) {
                return found;
            }
            at = found < 0 ? end - head.length() + 1 : found + 1;
        }
    }

    static Builtin gmatch(Args args) {
        var matches = new Matches(args.string(1), args.string(2));
        return new Bound(args.lua(), Values.of(matches.subject, matches.pattern), matches);
    }

    /** The iterator that {@code gmatch} returns. */
    private static final class Matches implements Builtin {
        private final String subject;
        private final String pattern;
        private int from;

        Matches(String subject, String pattern) {
            this.subject = subject;
            this.pattern = pattern;
        }

        @Override
        public Object call(Args args) {
            var match = new Match(args, subject, pattern, false);
            if (!match.find(from)) {
                return Values.NONE;
            }
            from = match.resumeAt();
            return match.captures();
        }
    }

    static Object gsub(Args args) {
        String subject = args.string(1);
        var match = new Match(args, subject, args.string(2), true);
        int most = (int) args.integer(4, subject.length() + 1L);
        String template = Values.toText(args.get(3));
        if (template == null && !(args.get(3) instanceof Table || Values.isFunction(args.get(3)))) {
            throw args.bad(3, "string/function/table expected");
        }
        var out = new Buffer(args.lua());
        int copied = 0;
        int count = 0;
        while (count < most && (count == 0 ? match.find(0) : match.findNext())) {
            out.append(subject, copied, match.start());
            if (template != null) {
                args.lua().spend(template.length());
                expand(template, match, out);
            } else {
                replace(args, match, out);
            }
            copied = match.end();
            count++;
        }
        String result =
                count == 0 ? subject : out.append(subject, copied, subject.length()).toString();
        return Values.of(result, (double) count);
    }

    private static void expand(String template, Match match, Buffer out) {
        int copied = 0;
        int percent;
        while ((percent = template.indexOf('%', copied)) >= 0) {
            out.append(template, copied, percent);
            char escaped = percent + 1 < template.length() ? template.charAt(percent + 1) : '\0';
            if (escaped == '0') {
                match.appendWhole(out);
            } else if (Ascii.isDigit(escaped)) {
                match.appendCapture(escaped - '1', out);
            } else {
                out.appendByte(escaped);
            }
            copied = Math.min(percent + 2, template.length());
        }
        out.append(template, copied, template.length());
    }

    private static void replace(Args args, Match match, Buffer out) {
        Object value = args.withoutHolding(() -> lookUp(args.lua(), args.get(3), match));
        String text = Values.toText(value);
        if (text != null) {
            out.append(text);
        } else if (Values.isTrue(value)) {
            throw args.error("invalid replacement value (a " + Values.typeOf(value) + ")");
        } else {
            match.appendWhole(out);
        }
    }

    private static @Nullable Object lookUp(Lua lua, @Nullable Object source, Match match) {
        return source instanceof Table
                ? lua.index(source, match.capture(0))
                : Values.first(lua.call(source, match.captures()));
    }
}
