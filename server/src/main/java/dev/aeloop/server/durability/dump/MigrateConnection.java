package dev.aeloop.server.durability.dump;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Integers;
import dev.aeloop.server.base.resp.ReplyParser;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.storage.rdb.DumpPayload;
import dev.aeloop.server.storage.rdb.ListpackLayout;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A blocking connection to the target of MIGRATE. It waits with a selector, because a blocking
 * socket has no time-out for writes. A selector is opened for each wait, so that an idle connection
 * holds only one descriptor.
 */
final class MigrateConnection {
    private static final int WRITE_BYTES = 64 << 10;
    private static final int MAX_LINE_BYTES = 4096;
    private static final int MAX_INFO_BYTES = 64 << 10;
    private static final int MAX_PORT = 0xffff;

    private final SocketChannel channel;
    private final RespWriter output = new RespWriter();
    private ByteBuffer input = ByteBuffer.allocate(MAX_LINE_BYTES + 1).limit(0);
    private long timeoutMillis;
    private @Nullable ListpackLayout layout;

    private MigrateConnection(SocketChannel channel) {
        this.channel = channel;
    }

    static MigrateConnection connect(Bytes host, Bytes port, long timeoutMillis)
            throws IOException {
        long number = Integers.isLong(port) ? Integers.parse(port) : 0;
        if (number <= 0 || number > MAX_PORT) {
            throw new IOException("no such port");
        }
        var address = new InetSocketAddress(InetAddress.getByName(host.toString()), (int) number);
        SocketChannel channel = SocketChannel.open();
        try {
            channel.socket().connect(address, (int) Math.min(timeoutMillis, Integer.MAX_VALUE));
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
            return new MigrateConnection(channel);
        } catch (IOException failure) {
            channel.close();
            throw failure;
        }
    }

    /** Sets the longest that any one wait may take. */
    void setTimeout(long millis) {
        timeoutMillis = millis;
    }

    /** Sends a command, now or with the next {@link #flush}. */
    void send(List<Bytes> words) throws IOException {
        output.bulks(words);
        flushIfFull();
    }

    /** Sends RESTORE as {@link #send} would, but never holds all of a large payload. */
    void sendRestore(Bytes key, long ttl, DumpPayload payload, boolean replace) throws IOException {
        output.array(replace ? 5 : 4);
        output.bulk("RESTORE");
        output.bulk(key);
        output.bulk(ttl);
        output.bulkHeader(payload.length());
        payload.writeTo(this::sendPiece);
        output.bulkEnd();
        if (replace) {
            output.bulk("REPLACE");
        }
    }

    private void sendPiece(Bytes piece) throws IOException {
        var part = new Bytes();
        for (int done = 0; done < piece.length(); done += part.length()) {
            output.raw(piece.slice(done, Math.min(piece.length() - done, WRITE_BYTES), part));
            flushIfFull();
        }
    }

    private void flushIfFull() throws IOException {
        if (output.size() >= WRITE_BYTES) {
            flush();
        }
    }

    void flush() throws IOException {
        for (int done = 0; done < output.size(); ) {
            // In pieces, since the JDK copies all that it is offered to native memory.
            int count = Math.min(output.size() - done, WRITE_BYTES);
            int written = channel.write(ByteBuffer.wrap(output.bytes(), done, count));
            if (written == 0) {
                await(SelectionKey.OP_WRITE);
            }
            done += written;
        }
        output.clear();
    }

    /** Reads a reply, and returns the error to give our client, or null for OK. */
    @Nullable String readOkOrError() throws IOException {
        ReplyParser reply = consume(awaitInput(ReplyParser::nextLine));
        String text = reply.text().stripTrailing();
        if (reply.type() == ReplyParser.Type.ERROR) {
            return "ERR Target instance replied with error: " + text;
        }
        // The local key is deleted on this reply, so accept nothing but OK.
        if (reply.type() != ReplyParser.Type.STATUS || !text.equals("OK")) {
            throw new IOException("the reply is neither OK nor an error");
        }
        return null;
    }

    /**
     * Returns the listpack layout that the target reads, or null if it refuses INFO. The answer is
     * cached. No other reply may be outstanding.
     */
    @Nullable ListpackLayout layout() throws IOException {
        if (layout == null) {
            send(List.of(Bytes.of("INFO"), Bytes.of("server")));
            flush();
            ReplyParser header = awaitInput(ReplyParser::nextLine);
            if (header.type() == ReplyParser.Type.ERROR) {
                consume(header);
                return null;
            }
            int length = header.type() == ReplyParser.Type.BULK ? header.length() : -1;
            if (length < 0 || length > MAX_INFO_BYTES) {
                throw new IOException("the reply is not that of INFO");
            }
            input = ByteBuffer.allocate(input.capacity() + length).put(input).flip();
            layout = ListpackLayout.ofServer(consume(awaitInput(ReplyParser::next)).text());
        }
        return layout;
    }

    /** Reads until a step of parsing succeeds, and returns the parser after that step. */
    @SuppressWarnings("ByteBufferBackingArray") // The buffer is a whole array.
    private ReplyParser awaitInput(Predicate<ReplyParser> step) throws IOException {
        while (true) {
            var reply = new ReplyParser(input.array(), input.position(), input.limit());
            if (step.test(reply)) {
                return reply;
            }
            if (input.remaining() == input.capacity()) {
                throw new IOException("the reply is too long");
            }
            int count = channel.read(input.compact());
            input.flip();
            if (count < 0) {
                throw new EOFException();
            }
            if (count == 0) {
                await(SelectionKey.OP_READ);
            }
        }
    }

    private ReplyParser consume(ReplyParser reply) {
        input.position(reply.position());
        return reply;
    }

    private void await(int operation) throws IOException {
        try (Selector selector = Selector.open()) {
            channel.register(selector, operation);
            if (selector.select(unused -> {}, timeoutMillis) == 0) {
                throw new SocketTimeoutException();
            }
        }
    }

    void close() {
        try {
            channel.close();
        } catch (IOException ignored) {
            // A key counts as moved only once its reply was read, so nothing is lost.
        }
    }
}
