package dev.aeloop.server.base.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.RequestParser.Progress;
import dev.aeloop.server.testing.RespClient;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RequestParserTest {
    private final Random random = new Random(1);
    private final RequestParser parser = new RequestParser(1000);

    @Test
    void anySplitGivesTheSameRequests() {
        for (int round = 0; round < 30; round++) {
            List<List<String>> requests = new ArrayList<>();
            var input = new StringBuilder();
            for (int i = 0; i < 80; i++) {
                boolean inline = random.nextInt(4) == 0;
                List<String> words =
                        IntStream.range(0, random.nextInt(12))
                                .mapToObj(unused -> inline ? "w" + random.nextInt(1000) : word())
                                .toList();
                requests.add(words);
                input.append(
                        inline
                                ? String.join(" ", words) + (random.nextBoolean() ? "\n" : "\r\n")
                                : RespClient.encode(words));
            }
            for (int maxPiece : new int[] {1, 7, 300, 1_000_000}) {
                List<List<String>> parsed = new ArrayList<>();
                feed(input.toString(), maxPiece, parsed);
                assertEquals(requests, parsed);
            }
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    *x;             | invalid multibulk length
                    *2147483648;    | invalid multibulk length
                    *01;            | invalid multibulk length
                    *1;$-1;         | invalid bulk length
                    *1;$1001;       | invalid bulk length
                    *2;$1;a;:1;     | expected '$', got ':'
                    get "a;         | unbalanced quotes in request
                    """)
    void aMalformedRequestFailsAfterThoseBeforeItAtAnySplit(String request, String cause) {
        for (int maxPiece : new int[] {1, 3, 1000}) {
            List<List<String>> parsed = new ArrayList<>();
            assertThatThrownBy(
                            () -> feed(("ping;" + request).replace(";", "\r\n"), maxPiece, parsed))
                    .isInstanceOf(ProtocolException.class)
                    .hasMessage("Protocol error: " + cause);
            assertThat(parsed).containsExactly(List.of("ping"));
        }
    }

    @ParameterizedTest
    @CsvSource({"a, inline request", "*, mbulk count string", "*1;$, bulk count string"})
    void aLineWithoutEndIsRefused(String start, String what) {
        String input = start.replace(";", "\r\n") + "1".repeat(70_000);
        assertThatThrownBy(() -> feed(input, 20_000, new ArrayList<>()))
                .hasMessage("Protocol error: too big " + what);
    }

    @ParameterizedTest
    @ValueSource(ints = {1000, 65_537, 1_000_000})
    void theLimitOfAnInlineRequestDoesNotDependOnHowItArrives(int maxPiece) {
        String longest = "a".repeat(64 * 1024 - 1) + "\r\n";
        List<List<String>> parsed = new ArrayList<>();
        feed(longest, maxPiece, parsed);
        assertEquals(List.of(List.of(longest.strip())), parsed);
        assertThatThrownBy(() -> feed("a" + longest, maxPiece, parsed))
                .hasMessage("Protocol error: too big inline request");
    }

    /** What has been checked is overwritten until the end, so reading it again would fail. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHugeRequestInSmallPiecesIsNotReadAgainForEach(boolean inline) {
        List<String> words = Collections.nCopies(10_000, "word");
        byte[] whole =
                (inline ? String.join(" ", words) + "\r\n" : RespClient.encode(words))
                        .getBytes(ISO_8859_1);
        byte[] spoiled = whole.clone();
        var progress = new Progress();
        for (int end = 1; end < whole.length; end++) {
            assertEquals(0, parser.parse(spoiled, 0, end, progress));
            spoiled[Math.max(end - 20, 0)] = end > 20 ? (byte) '\n' : whole[0];
        }
        assertEquals(1, parser.parse(whole, 0, whole.length, progress));
        assertEquals(words, words(parser.request(0)));
    }

    private String word() {
        var word = new StringBuilder();
        for (int i = random.nextInt(random.nextInt(10) == 0 ? 150 : 12); i > 0; i--) {
            word.append("a1*$\r\n\0\377".charAt(random.nextInt(8)));
        }
        return word.toString();
    }

    /** Hands over each piece in a new array and at a new offset, as a connection may. */
    private void feed(String input, int maxPiece, List<List<String>> parsed) {
        var progress = new Progress();
        int taken = 0;
        int received = 0;
        while (received < input.length()) {
            received = Math.min(received + 1 + random.nextInt(maxPiece), input.length());
            int at = random.nextInt(3);
            byte[] in = ("?".repeat(at) + input.substring(taken, received)).getBytes(ISO_8859_1);
            int count;
            while ((count = parser.parse(in, at, in.length, progress)) > 0) {
                IntStream.range(0, count).forEach(i -> parsed.add(words(parser.request(i))));
                taken += parser.request(count - 1).end() - at;
                at = parser.request(count - 1).end();
            }
            parser.release();
        }
    }

    private static List<String> words(Request request) {
        return request.from(0).stream().map(Bytes::toString).toList();
    }
}
