package dev.aeloop.lua.library;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.aeloop.lua.Buffer;
import dev.aeloop.lua.Lua;
import dev.aeloop.lua.Userdata;
import dev.aeloop.lua.number.Numbers;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits JSON into tokens. As in Redis, a zero byte ends the text, and UTF-8 is not checked. */
final class JsonLexer {
    /** The kinds of token, under the names that errors give them. */
    enum Kind {
        OBJ_BEGIN,
        OBJ_END,
        ARR_BEGIN,
        ARR_END,
        COLON,
        COMMA,
        STRING,
        NUMBER,
        BOOLEAN,
        NULL,
        END,
        ERROR
    }

    private static final int MAX_EXACT_DIGITS = 15;
    private static final int ESCAPE_LENGTH = 6;

    /** The unsigned numerals that C's {@code strtod} takes, other than decimal ones. */
    private static final Pattern FOREIGN_NUMERAL =
            Pattern.compile(
                    "0x(?:\\p{XDigit}++\\.?+\\p{XDigit}*+|\\.\\p{XDigit}++)(?:p[-+]?+\\d++)?+"
                            + "|inf(?:inity)?+|nan(?:\\(\\w*+\\))?+",
                    Pattern.CASE_INSENSITIVE);

    private final Lua lua;
    private final String text;
    private final boolean takesInvalidNumbers;
    private int position;
    private int start;
    private Kind kind = Kind.END;
    private Object value = Userdata.NULL;

    JsonLexer(Lua lua, String text, boolean takesInvalidNumbers) {
        this.lua = lua;
        this.text = text;
        this.takesInvalidNumbers = takesInvalidNumbers;
    }

    Kind kind() {
        return kind;
    }

    /** Returns the token's Lua value, or what is wrong with it. */
    Object value() {
        return value;
    }

    /** Returns where the token or its error starts, counting from 1. */
    int column() {
        return start + 1;
    }

    void next() {
        int before = position;
        char first = at(position);
        while (first == ' ' || first == '\n' || first == '\r' || first == '\t') {
            first = at(++position);
        }
        start = position++;
        kind =
                switch (first) {
                    case 0 -> Kind.END;
                    case '{' -> Kind.OBJ_BEGIN;
                    case '}' -> Kind.OBJ_END;
                    case '[' -> Kind.ARR_BEGIN;
                    case ']' -> Kind.ARR_END;
                    case ':' -> Kind.COLON;
                    case ',' -> Kind.COMMA;
                    case '"' -> string();
                    default -> first == '-' || Ascii.isDigit(first) ? number() : word();
                };
        lua.spend(position - before);
    }

    private Kind word() {
        if (skip("true")) {
            return found(Kind.BOOLEAN, true);
        } else if (skip("false")) {
            return found(Kind.BOOLEAN, false);
        } else if (skip("null")) {
            return found(Kind.NULL, Userdata.NULL);
        } else if (takesInvalidNumbers && (at(start) == '+' || isInfinityOrNan(start))) {
            return number();
        }
        return found(Kind.ERROR, "invalid token");
    }

    private boolean skip(String word) {
        position = start + word.length();
        return text.startsWith(word, start);
    }

    private Kind number() {
        int first = at(start) == '-' || at(start) == '+' ? start + 1 : start;
        boolean isForeign =
                at(first) == '0'
                        ? at(first + 1) == 'x' || at(first + 1) == 'X'
                        : isInfinityOrNan(first);
        if (!takesInvalidNumbers
                && (isForeign || (at(first) == '0' && Ascii.isDigit(at(first + 1))))) {
            return found(Kind.ERROR, "invalid number");
        }
        if (isForeign) {
            Matcher numeral = FOREIGN_NUMERAL.matcher(text).region(first, text.length());
            if (numeral.lookingAt()) {
                position = numeral.end();
                return found(
                        Kind.NUMBER,
                        requireNonNull(Numbers.parse(text.substring(start, position))));
            }
        }
        return decimal(first);
    }

    private Kind decimal(int first) {
        int wholeEnd = afterDigits(first);
        position = at(wholeEnd) == '.' ? afterDigits(wholeEnd + 1) : wholeEnd;
        if (wholeEnd == first && position <= first + 1) {
            return found(Kind.ERROR, "invalid number");
        }
        if (at(position) == 'e' || at(position) == 'E') {
            int power = position + (at(position + 1) == '-' || at(position + 1) == '+' ? 2 : 1);
            position = Ascii.isDigit(at(power)) ? afterDigits(power) : position;
        }
        double magnitude =
                position == wholeEnd && position - first <= MAX_EXACT_DIGITS
                        ? (double) Long.parseLong(text, first, position, 10)
                        : Double.parseDouble(text.substring(first, position));
        return found(Kind.NUMBER, at(start) == '-' ? -magnitude : magnitude);
    }

    private Kind string() {
        int first = position;
        position = afterPlain(first);
        if (at(position) != '"') {
            return escapedString(new Buffer(lua).append(text, first, position));
        }
        lua.allocateString(position - first);
        return found(Kind.STRING, text.substring(first, position++));
    }

    private Kind escapedString(Buffer out) {
        while (at(position) == '\\') {
            int simple = "\"\\/bfnrt".indexOf(at(position + 1));
            if (simple >= 0) {
                out.appendByte("\"\\/\b\f\n\r\t".charAt(simple));
                position += 2;
            } else if (at(position + 1) != 'u') {
                return faultHere("invalid escape code");
            } else if (!unicodeEscape(out)) {
                return faultHere("invalid unicode escape code");
            }
            int plainFrom = position;
            position = afterPlain(plainFrom);
            out.append(text, plainFrom, position);
        }
        if (at(position) != '"') {
            return faultHere("unexpected end of string");
        }
        position++;
        return found(Kind.STRING, lua.counted(out.toString()));
    }

    private boolean unicodeEscape(Buffer out) {
        int code = codeUnitAt(position);
        if (code < 0 || Character.isLowSurrogate((char) code)) {
            return false;
        }
        if (Character.isHighSurrogate((char) code)) {
            int low = codeUnitAt(position + ESCAPE_LENGTH);
            if (!Character.isLowSurrogate((char) low)) {
                return false;
            }
            code = Character.toCodePoint((char) code, (char) low);
        }
        position += ESCAPE_LENGTH * Character.charCount(code);
        for (byte piece : Character.toString(code).getBytes(UTF_8)) {
            out.appendByte(piece);
        }
        return true;
    }

    /** Returns what the four digits of a Unicode escape stand for, or -1 if none is there. */
    private int codeUnitAt(int index) {
        if (at(index) != '\\' || at(index + 1) != 'u') {
            return -1;
        }
        for (int i = index + 2; i < index + ESCAPE_LENGTH; i++) {
            if (!HexFormat.isHexDigit(at(i))) {
                return -1;
            }
        }
        return HexFormat.fromHexDigits(text, index + 2, index + ESCAPE_LENGTH);
    }

    private int afterPlain(int from) {
        for (int i = from; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == '"' || c == '\\' || c == 0) {
                return i;
            }
        }
        return text.length();
    }

    private int afterDigits(int from) {
        int end = from;
        while (Ascii.isDigit(at(end))) {
            end++;
        }
        return end;
    }

    private boolean isInfinityOrNan(int index) {
        return !Ascii.isDigit(at(index))
                && (text.regionMatches(true, index, "inf", 0, 3)
                        || text.regionMatches(true, index, "nan", 0, 3));
    }

    private char at(int index) {
        return index < text.length() ? text.charAt(index) : 0;
    }

    private Kind faultHere(String problem) {
        start = position;
        return found(Kind.ERROR, problem);
    }

    private Kind found(Kind tokenKind, Object tokenValue) {
        value = tokenValue;
        return tokenKind;
    }
}
