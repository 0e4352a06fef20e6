package dev.aeloop.sim;

import dev.aeloop.sim.StreamEnd.Kind;
import dev.aeloop.transport.Transport;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Sockets and pipes in memory. They reach nothing but each other. */
public final class SimulatedTransport implements Transport {
    /** How long a client waits to try again after it has found the backlog full. */
    private static final long RETRY_NANOS = 1_000_000_000;

    private static final int MAX_IPV4_DATAGRAM_BYTES = 65_507;
    private static final int MAX_IPV6_DATAGRAM_BYTES = 65_527;
    private static final InetAddress IPV4_LOOPBACK = loopback("127.0.0.1");
    private static final InetAddress IPV6_LOOPBACK = loopback("::1");
    private static final Pattern IPV4_LITERAL =
            Pattern.compile(
                    "(25[0-5]|(2[0-4]|1\\d|[1-9])?\\d)(\\.(25[0-5]|(2[0-4]|1\\d|[1-9])?\\d)){3}");

    private record Route(SocketAddress from, SocketAddress to) {}

    private record Detached(SimulatedTransport origin, StreamEnd end) implements DetachedSocket {
        @Override
        public void discard() {
            origin.poller.post(() -> origin.close(end));
        }
    }

    private final SimulatedPoller poller;
    private final Faults faults;
    private final Bindings<Acceptor> listeners;
    private final Bindings<DatagramEnd> datagramSockets;
    private final Map<Route, StreamEnd> tcpClients = new HashMap<>();

    public SimulatedTransport(SimulatedPoller poller, Faults faults) {
        this.poller = poller;
        this.faults = faults;
        listeners = new Bindings<>(faults);
        datagramSockets = new Bindings<>(faults);
    }

    @Override
    public boolean hasRawDescriptors() {
        return false;
    }

    @Override
    public boolean hasRealTime() {
        return false;
    }

    /** Resolves every name to this host, except those under {@code .invalid}. No DNS is used. */
    @Override
    public List<InetAddress> resolve(String host) throws UnknownHostException {
        if (("." + host.toLowerCase(Locale.ROOT)).endsWith(".invalid")) {
            throw new UnknownHostException(host);
        }
        if (host.contains(":")) {
            // In brackets it can only be a literal.
            return List.of(InetAddress.getByName(host.startsWith("[") ? host : "[" + host + "]"));
        }
        return List.of(
                IPV4_LITERAL.matcher(host).matches()
                        ? InetAddress.getByName(host)
                        : InetAddress.getByAddress(host, IPV4_LOOPBACK.getAddress()));
    }

    private static InetAddress loopback(String literal) {
        try {
            return InetAddress.getByName(literal);
        } catch (UnknownHostException e) {
            throw new AssertionError("a literal needs no look-up", e);
        }
    }

    @Override
    public Ends pipe() {
        return join(Kind.PIPE_SOURCE, Kind.PIPE_SINK);
    }

    @Override
    public Ends socketPair() {
        return join(Kind.PAIRED, Kind.PAIRED);
    }

    private Ends join(Kind firstKind, Kind secondKind) {
        var first = new StreamEnd(poller, faults, firstKind, StreamEnd.UNNAMED, StreamEnd.UNNAMED);
        return new Ends(poller.add(first), poller.add(first.answer(secondKind)));
    }

    @Override
    public int listen(SocketAddress address, int backlog, boolean reusePort) throws IOException {
        return poller.add(listeners.bind(address, reusePort, at -> new Acceptor(at, backlog)));
    }

    @Override
    public void deleteSocketFile(Path path) {
        // A simulated socket has no file, and a real one at that path is somebody else's.
    }

    @Override
    public int accept(int listener) {
        StreamEnd accepted = ((Acceptor) poller.endpoint(listener)).waiting.poll();
        return accepted == null ? NO_DESCRIPTOR : poller.add(accepted);
    }

    @Override
    public int connect(SocketAddress address, @Nullable InetAddress source) throws IOException {
        StreamEnd client;
        if (address instanceof InetSocketAddress inet) {
            InetSocketAddress to = reachable(inet);
            InetSocketAddress from =
                    listeners.freePort(
                            source == null ? to.getAddress() : source,
                            free -> !tcpClients.containsKey(new Route(free, to)));
            client = new StreamEnd(poller, faults, Kind.CONNECTION, from, to);
            tcpClients.put(new Route(from, to), client);
        } else {
            client = new StreamEnd(poller, faults, Kind.CONNECTION, StreamEnd.UNNAMED, address);
        }
        afterDelay(() -> connectRequestArrived(client));
        return poller.add(client);
    }

    /** What is sent to a wildcard goes to loopback. */
    private static InetSocketAddress reachable(InetSocketAddress address) {
        if (!address.getAddress().isAnyLocalAddress()) {
            return address;
        }
        return new InetSocketAddress(
                isIpv4(address) ? IPV4_LOOPBACK : IPV6_LOOPBACK, address.getPort());
    }

    private static boolean isIpv4(InetSocketAddress address) {
        return address.getAddress() instanceof Inet4Address;
    }

    private void afterDelay(Runnable arrival) {
        poller.at(poller.timeAfter(faults.nextDelayNanos()), arrival);
    }

    /** A client's request has reached the address that it connects to. */
    private void connectRequestArrived(StreamEnd client) {
        if (client.isClosed()) {
            return;
        }
        Acceptor listener = listeners.find(client.remoteAddress);
        if (listener == null) {
            afterDelay(client::refuse);
        } else if (listener.isFull()) {
            poller.at(poller.timeAfter(RETRY_NANOS), () -> connectRequestArrived(client));
        } else {
            listener.waiting.add(client.answer(Kind.CONNECTION));
            poller.changed(listener);
        }
    }

    @Override
    public void finishConnect(int socket) throws IOException {
        stream(socket).finishConnect();
    }

    @Override
    public int receive(int socket, ByteBuffer into) throws IOException {
        return stream(socket).read(into);
    }

    @Override
    public int send(int socket, ByteBuffer from) throws IOException {
        return stream(socket).write(from);
    }

    @Override
    public int bindDatagram(InetSocketAddress address, boolean reusePort) throws IOException {
        return poller.add(datagramSockets.bind(address, reusePort, DatagramEnd::new));
    }

    @Override
    public @Nullable InetSocketAddress receiveFrom(int socket, ByteBuffer into) {
        return ((DatagramEnd) poller.endpoint(socket)).receive(into);
    }

    @Override
    public boolean sendTo(int socket, ByteBuffer from, InetSocketAddress peer) throws IOException {
        var local = (InetSocketAddress) localAddress(socket);
        boolean isWildcard = local.getAddress().isAnyLocalAddress();
        if (isIpv4(local) != isIpv4(peer) && (isIpv4(local) || !isWildcard)) {
            throw new SocketException("a socket on " + local + " cannot send to " + peer);
        }
        if (peer.getPort() == 0) {
            throw new SocketException("Can't send to port 0");
        }
        if (from.remaining() > (isIpv4(peer) ? MAX_IPV4_DATAGRAM_BYTES : MAX_IPV6_DATAGRAM_BYTES)) {
            throw new SocketException("Message too long");
        }
        byte[] content = new byte[from.remaining()];
        from.get(content);
        InetSocketAddress to = reachable(peer);
        var sender = isWildcard ? new InetSocketAddress(to.getAddress(), local.getPort()) : local;
        if (!faults.happens(faults.datagramLossChance)) {
            afterDelay(() -> deliver(content, sender, to));
        }
        return true;
    }

    private void deliver(byte[] content, InetSocketAddress sender, InetSocketAddress to) {
        DatagramEnd receiver = datagramSockets.find(to);
        if (receiver != null) {
            receiver.arrive(sender, content);
            poller.changed(receiver);
        }
    }

    @Override
    public DetachedSocket detach(int socket) {
        return new Detached(this, (StreamEnd) poller.remove(socket));
    }

    @Override
    public int adopt(DetachedSocket detachedSocket) throws IOException {
        if (detachedSocket instanceof Detached detached && detached.origin() == this) {
            return poller.add(detached.end());
        }
        detachedSocket.discard();
        throw new IOException("a connection cannot leave its simulation for another loop's");
    }

    @Override
    public int read(int descriptor, ByteBuffer into) throws IOException {
        return receive(descriptor, into);
    }

    @Override
    public int write(int descriptor, ByteBuffer from) throws IOException {
        return send(descriptor, from);
    }

    @Override
    public int await(int descriptor, int mask, long timeoutNanos) {
        return poller.await(descriptor, mask, timeoutNanos);
    }

    @Override
    public void shutdownOutput(int socket) throws IOException {
        stream(socket).shutdownOutput();
    }

    @Override
    public void setOption(int socket, Option option, int value) {
        // No-delay and keep-alive have no effect: nothing is coalesced, and no peer goes silent.
        if (option == Option.RESET_ON_CLOSE) {
            stream(socket).abort();
        }
    }

    @Override
    public SocketAddress localAddress(int socket) {
        return poller.endpoint(socket).localAddress;
    }

    @Override
    public SocketAddress remoteAddress(int socket) {
        return stream(socket).remoteAddress;
    }

    private StreamEnd stream(int descriptor) {
        return (StreamEnd) poller.endpoint(descriptor);
    }

    @Override
    public void close(int descriptor) {
        close(poller.remove(descriptor));
    }

    private void close(Endpoint endpoint) {
        if (endpoint instanceof Acceptor listener) {
            listeners.unbind(listener);
        } else if (endpoint instanceof DatagramEnd socket) {
            datagramSockets.unbind(socket);
        } else if (endpoint instanceof StreamEnd end) {
            tcpClients.remove(new Route(end.localAddress, end.remoteAddress), end);
        }
        endpoint.close();
    }

    @Override
    public void close() {
        // Everything is on the heap.
    }
}
