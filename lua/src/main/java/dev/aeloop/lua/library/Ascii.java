package dev.aeloop.lua.library;

import java.util.HexFormat;

/** The classes of characters in the C locale, where no byte above 127 is in any. */
final class Ascii {
    private Ascii() {}

    static boolean isDigit(int c) {
        return c >= '0' && c <= '9';
    }

    static boolean isLower(int c) {
        return c >= 'a' && c <= 'z';
    }

    static boolean isUpper(int c) {
        return c >= 'A' && c <= 'Z';
    }

    static int toLower(int c) {
        return isUpper(c) ? c - 'A' + 'a' : c;
    }

    static int toUpper(int c) {
        return isLower(c) ? c - 'a' + 'A' : c;
    }

    /**
     * Tells whether a character is in a pattern's class {@code %name}. A name that is not a class
     * matches itself.
     */
    static boolean isInClass(int c, char name) {
        boolean negated = isUpper(name);
        return switch (toLower(name)) {
            case 'a' -> negated != isLetter(c);
            case 'c' -> negated != (c < ' ' || c == 0x7f);
            case 'd' -> negated != isDigit(c);
            case 'l' -> negated != isLower(c);
            case 'p' -> negated != (c > ' ' && c < 0x7f && !isLetter(c) && !isDigit(c));
            case 's' -> negated != (c == ' ' || (c >= '\t' && c <= '\r'));
            case 'u' -> negated != isUpper(c);
            case 'w' -> negated != (isLetter(c) || isDigit(c));
            case 'x' -> negated != HexFormat.isHexDigit(c);
            case 'z' -> negated != (c == 0);
            default -> c == name;
        };
    }

    private static boolean isLetter(int c) {
        return isLower(c) || isUpper(c);
    }
}
