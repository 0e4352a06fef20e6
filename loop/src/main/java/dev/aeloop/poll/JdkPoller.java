package dev.aeloop.poll;

import static java.nio.channels.SelectionKey.OP_ACCEPT;
import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The JDK's {@link Selector}. Channels hide their descriptors, so this numbers them. */
public final class JdkPoller implements Poller {
    private final Selector selector = Selector.open();
    private final List<@Nullable SelectableChannel> channels = new ArrayList<>();
    private final BitSet numbersInUse = new BitSet();

    public JdkPoller() throws IOException {}

    /** Takes over a channel, and gives it the lowest free number, as a kernel would. */
    public int add(SelectableChannel channel) throws IOException {
        try {
            channel.configureBlocking(false);
        } catch (IOException e) {
            channel.close();
            throw e;
        }
        int number = numbersInUse.nextClearBit(0);
        numbersInUse.set(number);
        if (number == channels.size()) {
            channels.add(channel);
        } else {
            channels.set(number, channel);
        }
        return number;
    }

    public SelectableChannel channel(int number) {
        return Objects.requireNonNull(channels.get(number));
    }

    /** Gives a channel up, still open, and frees its number. */
    public SelectableChannel detach(int number) {
        SelectableChannel channel = channel(number);
        channels.set(number, null);
        numbersInUse.clear(number);
        SelectionKey key = channel.keyFor(selector);
        if (key != null) {
            key.cancel();
        }
        return channel;
    }

    /** Closes a channel and frees its number. */
    public void remove(int number) throws IOException {
        SelectableChannel channel = detach(number);
        channel.close();
        // A registered channel really closes at the next selection. That is soon enough for
        // connections, which close in thousands, but a listener's port must be free at once.
        if (!(channel instanceof SocketChannel)) {
            selector.selectNow(unused -> {});
        }
    }

    /** Waits for one channel, and returns the directions in which it is ready. */
    public int await(int number, int mask, long timeoutNanos) throws IOException {
        SelectableChannel channel = channel(number);
        try (Selector alone = Selector.open()) {
            SelectionKey key = channel.register(alone, toOperations(channel, mask));
            select(alone, timeoutNanos, unused -> {});
            return toMask(key.readyOps());
        }
    }

    @Override
    public void resize(int capacity) {
        // A selector has no capacity.
    }

    @Override
    public void change(int descriptor, int oldMask, int newMask) throws IOException {
        SelectableChannel channel = channel(descriptor);
        SelectionKey key = channel.keyFor(selector);
        if (key != null && !key.isValid()) {
            selector.selectNow(
                    unused -> {}); // It was detached and came back; this drops the old key.
        }
        channel.register(selector, toOperations(channel, newMask), descriptor);
    }

    @Override
    public void poll(long timeoutNanos, Sink sink) throws IOException {
        select(
                selector,
                timeoutNanos,
                key -> sink.ready((Integer) key.attachment(), toMask(key.readyOps())));
    }

    private static void select(Selector selector, long timeoutNanos, Consumer<SelectionKey> action)
            throws IOException {
        if (timeoutNanos == 0) {
            selector.selectNow(action);
        } else {
            // To a selector, 0 means for ever.
            selector.select(action, Math.max(Poller.toMillis(timeoutNanos), 0));
        }
    }

    private static int toOperations(SelectableChannel channel, int mask) {
        boolean connecting =
                channel instanceof SocketChannel socket && socket.isConnectionPending();
        int reading = (mask & Mask.READABLE) != 0 ? OP_READ | OP_ACCEPT : 0;
        int writing = (mask & Mask.WRITABLE) == 0 ? 0 : connecting ? OP_CONNECT : OP_WRITE;
        return (reading | writing) & channel.validOps();
    }

    private static int toMask(int operations) {
        return ((operations & (OP_READ | OP_ACCEPT)) != 0 ? Mask.READABLE : 0)
                | ((operations & (OP_WRITE | OP_CONNECT)) != 0 ? Mask.WRITABLE : 0);
    }

    @Override
    public void wakeUp() {
        selector.wakeup();
    }

    @Override
    public void close() {
        try {
            selector.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
