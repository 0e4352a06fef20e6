package dev.aeloop.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.function.Consumer;

/** An echo server on a bare {@link Selector}, with one direct buffer. Its argument is a port. */
final class SelectorEcho implements Consumer<SelectionKey> {
    private final ByteBuffer shared = ByteBuffer.allocateDirect(64 * 1024);

    public static void main(String[] args) throws IOException {
        try (Selector selector = Selector.open();
                ServerSocketChannel listener = ServerSocketChannel.open()) {
            listener.bind(
                    new InetSocketAddress(
                            InetAddress.getLoopbackAddress(), Integer.parseInt(args[0])),
                    4096);
            listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
            SelectorEcho echo = new SelectorEcho();
            while (selector.isOpen()) {
                selector.select(echo);
            }
        }
    }

    @Override
    public void accept(SelectionKey key) {
        try {
            if (key.channel() instanceof SocketChannel client) {
                serve(key, client);
            } else {
                admit((ServerSocketChannel) key.channel(), key.selector());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void admit(ServerSocketChannel listener, Selector selector) throws IOException {
        for (SocketChannel client = listener.accept(); client != null; client = listener.accept()) {
            client.setOption(StandardSocketOptions.TCP_NODELAY, true);
            client.configureBlocking(false).register(selector, SelectionKey.OP_READ);
        }
    }

    private void serve(SelectionKey key, SocketChannel client) throws IOException {
        try {
            if (key.attachment() instanceof ByteBuffer unsent) {
                client.write(unsent);
                if (!unsent.hasRemaining()) {
                    key.interestOps(SelectionKey.OP_READ).attach(null);
                }
            } else if (client.read(shared.clear()) < 0) {
                client.close();
            } else {
                client.write(shared.flip());
                if (shared.hasRemaining()) {
                    ByteBuffer unsent = ByteBuffer.allocate(shared.remaining()).put(shared).flip();
                    key.interestOps(SelectionKey.OP_WRITE).attach(unsent);
                }
            }
        } catch (IOException e) {
            client.close();
        }
    }
}
