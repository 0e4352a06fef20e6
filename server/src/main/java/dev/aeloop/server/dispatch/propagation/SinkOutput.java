package dev.aeloop.server.dispatch.propagation;

import dev.aeloop.server.base.resp.RespWriter;
import java.nio.ByteBuffer;

/** Passes a unit to a sink: a small one as it is, and a large one a piece at a time. */
final class SinkOutput implements RespWriter.Output {
    private static final int PIECE_BYTES = 64 * 1024;

    private final Propagator.Sink sink;
    private byte[] piece = {};
    private boolean begun;

    SinkOutput(Propagator.Sink sink) {
        this.sink = sink;
    }

    void writeUnit(RespWriter unit) {
        begun = false;
        unit.writeTo(this);
    }

    @Override
    public boolean write(byte[] bytes, int offset, int length) {
        if (offset > 0) {
            return lend(ByteBuffer.wrap(bytes, offset, length));
        }
        append(bytes, length);
        return true;
    }

    @Override
    public boolean lend(ByteBuffer bytes) {
        if (piece.length == 0) {
            piece = new byte[PIECE_BYTES];
        }
        while (bytes.hasRemaining()) {
            int length = Math.min(bytes.remaining(), PIECE_BYTES);
            bytes.get(piece, 0, length);
            append(piece, length);
        }
        return true;
    }

    private void append(byte[] bytes, int length) {
        if (begun) {
            sink.appendRest(bytes, length);
        } else {
            sink.append(bytes, length);
        }
        begun = true;
    }
}
