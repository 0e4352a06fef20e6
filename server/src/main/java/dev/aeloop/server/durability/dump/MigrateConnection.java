package dev.aeloop.server.durability.dump;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Integers;
import dev.aeloop.server.base.resp.RespWriter;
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
import org.jspecify.annotations.Nullable;

/**
 * A connection to another server, whose methods wait. It waits with a selector, because a blocking
 * socket has no time limit on writes; and opens one for each wait, to hold a single descriptor.
 */
final class MigrateConnection {
    private static final int WRITE_BYTES = 64 << 10;
    private static final int MAX_LINE_BYTES = 4096;
    private static final int MAX_INFO_BYTES = 64 << 10;
    private static final int MAX_PORT = 0xffff;

    private final SocketChannel channel;
    private final RespWriter output = new RespWriter();
    private final ByteBuffer input = ByteBuffer.allocate(MAX_LINE_BYTES).limit(0);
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
        String line = readLine();
        if (line.startsWith("-")) {
            return "ERR Target instance replied with error: " + line.substring(1);
        }
        // A key is deleted on this answer, so nothing less will do.
        if (!line.equals("+OK")) {
            throw new IOException("the reply is neither OK nor an error");
        }
        return null;
    }

    /**
     * Asks once which layout the server reads, and returns null if it will not say. No other reply
     * may be outstanding.
     */
    @Nullable ListpackLayout layout() throws IOException {
        if (layout == null) {
            send(List.of(Bytes.of("INFO"), Bytes.of("server")));
            flush();
            String line = readLine();
            if (line.startsWith("-")) {
                return null;
            }
            int length = line.matches("\\$\\d{1,6}") ? Integer.parseInt(line.substring(1)) : -1;
            if (length < 0 || length > MAX_INFO_BYTES) {
                throw new IOException("the reply is not that of INFO");
            }
            var info = new StringBuilder();
            while (info.length() < length + "\r\n".length()) {
                info.append((char) read());
            }
            layout = ListpackLayout.ofServer(info.toString());
        }
        return layout;
    }

    private String readLine() throws IOException {
        var text = new StringBuilder();
        for (int next = read(); next != '\n'; next = read()) {
            if (text.length() == MAX_LINE_BYTES) {
                throw new IOException("the reply is too long");
            }
            text.append((char) next);
        }
        return text.toString().stripTrailing();
    }

    private int read() throws IOException {
        while (!input.hasRemaining()) {
            int count = channel.read(input.clear());
            input.flip();
            if (count < 0) {
                throw new EOFException();
            }
            if (count == 0) {
                await(SelectionKey.OP_READ);
            }
        }
        return input.get() & 0xff;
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
            // Nothing that is still unsent counts as moved.
        }
    }
}
