package dev.aeloop.server.base.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReplyParserTest {
    @Test
    void readsEachType() {
        assertThat(elements("+OK\r\n-ERR x\r\n:-7\r\n$4\r\na\r\nb\r\n$0\r\n\r\n$-1\r\n*-1\r\n"))
                .containsExactly(
                        "STATUS OK",
                        "ERROR ERR x",
                        "INTEGER -7",
                        "BULK a\r\nb",
                        "BULK ",
                        "NULL_BULK -1",
                        "ARRAY -1");
        assertThat(elements("%1\r\n~0\r\n_\r\n,1.5\r\n=5\r\ntxt:a\r\n#t\r\n"))
                .containsExactly(
                        "MAP 1", "SET 0", "NULL ", "DOUBLE 1.5", "VERBATIM txt:a", "OTHER t");
    }

    @Test
    void consumesNothingOfAnIncompleteElement() {
        String reply = "$3\r\nabc\r\n";
        for (int length = 0; length < reply.length(); length++) {
            ReplyParser parser = parserOf(reply.substring(0, length));
            assertThat(parser.next()).isFalse();
            assertThat(parser.position()).isZero();
        }
        assertThat(parserOf("$2147483647\r\nabc").next()).isFalse();
    }

    @Test
    void readsTheLinesBeforeASnapshot() {
        ReplyParser parser = parserOf("\n$5\r\nREDIS");
        assertThat(parser.nextLine()).isTrue();
        assertThat(parser.line()).isEmpty();
        assertThat(parser.nextLine()).isTrue();
        assertThat(parser.length()).isEqualTo(5);
        assertThat(parser.position()).isEqualTo(5);
    }

    @Test
    void skipsNestedAggregates() {
        ReplyParser parser = parserOf("*3\r\n%1\r\n:1\r\n$2\r\n-x\r\n*-1\r\n*0\r\n:42\r\n");
        assertThat(parser.next()).isTrue();
        parser.skipMembers();
        assertThat(parser.next()).isTrue();
        assertThat(parser.integer()).isEqualTo(42);
    }

    @Test
    void findsAnErrorInAWriter() {
        var replies = new RespWriter();
        replies.ok();
        int second = replies.size();
        replies.error("ERR no");
        assertThat(ReplyParser.errorAt(replies, 0)).isNull();
        assertThat(ReplyParser.errorAt(replies, second)).isEqualTo("ERR no");
        replies.truncate(second);
        assertThat(ReplyParser.errorAt(replies, second)).isNull();
    }

    private static List<String> elements(String input) {
        List<String> elements = new ArrayList<>();
        ReplyParser parser = parserOf(input);
        while (parser.next()) {
            elements.add(parser.type() + " " + parser.text());
        }
        return elements;
    }

    private static ReplyParser parserOf(String input) {
        return new ReplyParser(input.getBytes(ISO_8859_1), 0, input.length());
    }
}
