package dev.aeloop.lua.library;

import dev.aeloop.lua.Args;
import dev.aeloop.lua.Buffer;
import dev.aeloop.lua.number.Decimals;
import java.util.Locale;

/** One call of {@code string.format}, which converts as C's {@code printf} does. */
final class StringFormat {
    private static final String FLAGS = "-+ #0";
    private static final int DEFAULT_PRECISION = 6;

    /** Lua copies a string of this length whole. A shorter one ends at a zero byte, as in C. */
    private static final int LONG_STRING = 100;

    private final Args args;
    private final String template;
    private final Buffer out;
    private int cursor;
    private int argument = 1;

    // The directive being converted.
    private int flags;
    private int width;
    private int precision;

    private StringFormat(Args args) {
        this.args = args;
        template = args.string(1);
        out = new Buffer(args.lua());
    }

    static String format(Args args) {
        return new StringFormat(args).run();
    }

    private String run() {
        int percent;
        while ((percent = template.indexOf('%', cursor)) >= 0) {
            args.lua().spend(1);
            out.append(template, cursor, percent);
            cursor = percent + 1;
            if (peek() == '%') {
                out.appendByte('%');
            } else {
                if (++argument > args.count()) {
                    throw args.bad(argument, "no value");
                }
                readModifiers();
                convert(peek());
            }
            cursor++;
        }
        return out.append(template, cursor, template.length()).toString();
    }

    private char peek() {
        return cursor < template.length() ? template.charAt(cursor) : '\0';
    }

    private void readModifiers() {
        flags = 0;
        int start = cursor;
        for (int flag; (flag = FLAGS.indexOf(peek())) >= 0; cursor++) {
            flags |= 1 << flag;
            if (cursor - start == FLAGS.length()) {
                throw args.error("invalid format (repeated flags)");
            }
        }
        width = readNumber();
        precision = -1;
        if (peek() == '.') {
            cursor++;
            precision = readNumber();
        }
    }

    private int readNumber() {
        int value = 0;
        for (int digits = 0; Ascii.isDigit(peek()); digits++, cursor++) {
            if (digits == 2) {
                throw args.error("invalid format (width or precision too long)");
            }
            value = value * 10 + peek() - '0';
        }
        return value;
    }

    private boolean has(char flag) {
        return (flags & (1 << FLAGS.indexOf(flag))) != 0;
    }

    private void convert(char option) {
        switch (option) {
            case 'd', 'i' -> signed(args.integer(argument));
            case 'o', 'u', 'x', 'X' -> unsigned(option);
            case 'e', 'E', 'f', 'g', 'G' -> floating(option, args.number(argument));
            case 'c' -> character(args.number(argument));
            case 's' -> string(args.string(argument));
            case 'q' -> quoted(args.string(argument));
            default ->
                    throw args.error(
                            "invalid option '%" + (option == 0 ? "" : option) + "' to 'format'");
        }
    }

    private void signed(long value) {
        pad(sign(value < 0), toPrecision(Long.toUnsignedString(Math.abs(value))), precision < 0);
    }

    private void unsigned(char option) {
        long value = Binary.bitsOf(args.number(argument));
        int base = option == 'o' ? 8 : option == 'u' ? 10 : 16;
        String digits = toPrecision(Long.toUnsignedString(value, base));
        String prefix = "";
        if (has('#') && base == 16 && value != 0) {
            prefix = "0" + option;
        } else if (has('#') && base == 8 && !digits.startsWith("0")) {
            prefix = "0";
        }
        pad(prefix, inCaseOf(option, digits), precision < 0);
    }

    private String toPrecision(String digits) {
        if (precision > digits.length()) {
            return "0".repeat(precision - digits.length()) + digits;
        }
        return precision == 0 && digits.equals("0") ? "" : digits;
    }

    private void floating(char option, double value) {
        String sign = sign(Double.doubleToRawLongBits(value) < 0);
        if (!Double.isFinite(value)) {
            pad(sign, inCaseOf(option, Double.isNaN(value) ? "nan" : "inf"), false);
            return;
        }
        int digits = precision < 0 ? DEFAULT_PRECISION : precision;
        String text =
                switch (option) {
                    case 'f' -> Decimals.fixed(Math.abs(value), digits);
                    case 'e', 'E' -> Decimals.scientific(Math.abs(value), digits);
                    default -> Decimals.general(Math.abs(value), Math.max(digits, 1), has('#'));
                };
        if (has('#') && !text.contains(".")) {
            text = text.contains("e") ? text.replace("e", ".e") : text + ".";
        }
        pad(sign, inCaseOf(option, text), true);
    }

    private static String inCaseOf(char option, String text) {
        return Ascii.isUpper(option) ? text.toUpperCase(Locale.ROOT) : text;
    }

    private String sign(boolean isNegative) {
        if (isNegative) {
            return "-";
        }
        return has('+') ? "+" : has(' ') ? " " : "";
    }

    private void character(double code) {
        char character = (char) (Math.abs(code) < 0x1p31 ? (int) code & 0xff : 0);
        if (character != 0) {
            pad("", String.valueOf(character), false);
        } else if (!has('-')) {
            // A zero byte ends C's output, so only the padding before it is left.
            repeat(' ', width - 1);
        }
    }

    private void string(String text) {
        if (precision < 0 && text.length() >= LONG_STRING) {
            out.append(text);
            return;
        }
        int end = precision < 0 ? text.length() : Math.min(precision, text.length());
        String shown = text.substring(0, end);
        int zero = shown.indexOf(0);
        pad("", zero < 0 ? shown : shown.substring(0, zero), false);
    }

    private void quoted(String text) {
        out.appendByte('"');
        for (int i = 0; i < text.length(); i++) {
            char next = text.charAt(i);
            switch (next) {
                case '"', '\\', '\n' -> out.appendByte('\\').appendByte(next);
                case '\r' -> out.append("\\r");
                case '\0' -> out.append("\\000");
                default -> out.appendByte(next);
            }
        }
        out.appendByte('"');
    }

    private void pad(String prefix, String body, boolean allowsZeros) {
        int missing = width - prefix.length() - body.length();
        if (has('-')) {
            out.append(prefix).append(body);
            repeat(' ', missing);
        } else if (allowsZeros && has('0')) {
            out.append(prefix);
            repeat('0', missing);
            out.append(body);
        } else {
            repeat(' ', missing);
            out.append(prefix).append(body);
        }
    }

    private void repeat(char filler, int count) {
        for (int i = 0; i < count; i++) {
            out.appendByte(filler);
        }
    }
}
