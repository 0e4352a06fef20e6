package dev.aeloop.server.base.bytes;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WordsTest {
    @Test
    void splitsAtSpace() {
        assertThat(split(" a\t b\\n\r\n\fc\fd")).containsExactly("a", "b\\n", "c\fd");
        assertThat(split(" \r")).isEmpty();
    }

    @Test
    void doubleQuotesTakeEscapes() {
        assertThat(split("\"a b\" \"\" k=\"\\x41\\xfF\\x4g\\n\\a\\q\\\"\""))
                .containsExactly("a b", "", "k=A\377x4g\n\007q\"");
    }

    @Test
    void singleQuotesEscapeOnlyThemselves() {
        assertThat(split("'a\\n\\'\"' ''")).containsExactly("a\\n'\"", "");
    }

    @ParameterizedTest
    @ValueSource(strings = {"\"a", "'a", "\"a\"b", "'a''b'", "it's", "\"a\\\"", "\"\\", "\"\\x4"})
    void refusesUnbalancedQuotes(String line) {
        assertThat(split(line)).isNull();
    }

    @Test
    void quotesAsMonitorDoes() {
        assertThat(Words.quote(Bytes.of("a '\"\\\r\n\t\b\007\0\177\351")))
                .isEqualTo("\"a '\\\"\\\\\\r\\n\\t\\b\\a\\x00\\x7f\\xe9\"");
    }

    @Test
    void splitUndoesQuoteForEveryByte() {
        byte[] all = new byte[256];
        for (int i = 0; i < all.length; i++) {
            all[i] = (byte) i;
        }
        assertThat(split(Words.quote(Bytes.of(all)))).containsExactly(Bytes.of(all).toString());
    }

    private static List<String> split(String line) {
        List<Bytes> words = Words.split(Bytes.of("<" + line + "\"").array(), 1, line.length() + 1);
        return words == null ? null : words.stream().map(Bytes::toString).toList();
    }
}
