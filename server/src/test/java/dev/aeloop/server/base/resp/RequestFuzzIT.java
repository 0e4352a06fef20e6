package dev.aeloop.server.base.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import dev.aeloop.server.base.resp.RequestParser.Progress;
import dev.aeloop.server.testing.RespClient;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** Any bytes give requests or a protocol error, and the same ones however they are split. */
class RequestFuzzIT {
    static Stream<byte[]> inputs() {
        return Stream.of(
                        RespClient.encode("SET", "key", "a\r\nb") + RespClient.encode("GET", ""),
                        "PING\r\n\n*0\r\n*-1\r\nset \"a\\x41\\n\" 'b\\'c'\n*1\r\n$1001\r\n")
                .map(text -> text.getBytes(ISO_8859_1));
    }

    @MethodSource("inputs")
    @FuzzTest(maxDuration = "1m")
    void requests(byte[] input) {
        List<String> whole = parse(input, input.length);
        assertThat(parse(input, 1)).isEqualTo(whole);
        assertThat(parse(input, 7)).isEqualTo(whole);
    }

    private static List<String> parse(byte[] input, int pieceBytes) {
        var parser = new RequestParser(1000);
        var progress = new Progress();
        List<String> outcomes = new ArrayList<>();
        int from = 0;
        try {
            for (int to = 0; to < input.length; ) {
                to = Math.min(to + pieceBytes, input.length);
                int count = parser.parse(input, from, to, progress);
                while (count > 0) {
                    for (int i = 0; i < count; i++) {
                        outcomes.add(parser.request(i).from(0).toString());
                    }
                    from = parser.request(count - 1).end();
                    count = parser.parse(input, from, to, progress);
                }
            }
        } catch (ProtocolException malformed) {
            outcomes.add(malformed.getMessage());
        }
        return outcomes;
    }
}
