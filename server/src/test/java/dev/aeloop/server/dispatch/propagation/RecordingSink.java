package dev.aeloop.server.dispatch.propagation;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.RequestParser;
import dev.aeloop.server.base.resp.RequestParser.Progress;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;

/** Records the propagated commands. */
final class RecordingSink implements Propagator.Sink {
    private final ByteArrayOutputStream stream = new ByteArrayOutputStream();

    @Override
    public void append(byte[] bytes, int length) {
        stream.write(bytes, 0, length);
    }

    /** Returns each command with spaces between its words. */
    List<String> commands() {
        byte[] bytes = stream.toByteArray();
        var parser = new RequestParser(bytes.length);
        List<String> commands = new ArrayList<>();
        for (int at = 0; at < bytes.length; ) {
            int count = parser.parse(bytes, at, bytes.length, new Progress());
            for (int i = 0; i < count; i++) {
                commands.add(
                        String.join(
                                " ",
                                parser.request(i).from(0).stream().map(Bytes::toString).toList()));
            }
            at = parser.request(count - 1).end();
        }
        return commands;
    }
}
