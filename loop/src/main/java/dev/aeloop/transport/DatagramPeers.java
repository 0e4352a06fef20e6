package dev.aeloop.transport;

import dev.aeloop.sys.Memory;
import dev.aeloop.sys.Platform;
import dev.aeloop.sys.SocketAddresses;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Converts datagrams' addresses to and from C, with a cache so that it makes no garbage. */
final class DatagramPeers {
    private static final int SET_BITS = 8;

    /** How many peers with the same hash are kept. A few busy ones then never evict each other. */
    private static final int WAYS = 4;

    private static final class Peer {
        final InetSocketAddress address;
        final boolean viaIpv6;
        final byte[] struct;

        Peer(InetSocketAddress address, boolean viaIpv6, int size) {
            this.address = address;
            this.viaIpv6 = viaIpv6;
            struct = new byte[size];
        }
    }

    private final Platform platform;
    private final long struct;
    private final ByteBuffer structView;
    private final @Nullable Peer[] senders = new Peer[WAYS << SET_BITS];
    private final @Nullable Peer[] recipients = new Peer[WAYS << SET_BITS];

    /** Works on the {@code sockaddr} at {@code struct}. */
    DatagramPeers(Platform platform, long struct) {
        this.platform = platform;
        this.struct = struct;
        structView = Memory.view(struct, SocketAddresses.MAX_BYTES);
    }

    InetSocketAddress read(int size) throws IOException {
        int hash = 0;
        for (int i = 0; i < size; i++) {
            hash = 257 * hash + structView.get(i);
        }
        int first = firstWay(hash);
        for (int way = first; way < first + WAYS; way++) {
            Peer peer = senders[way];
            if (peer != null && holds(peer.struct, size)) {
                return peer.address;
            }
        }
        var address = (InetSocketAddress) SocketAddresses.read(platform, struct, size);
        remember(senders, first, new Peer(address, false, size));
        return address;
    }

    /** Writes an address to the struct, and returns the struct's size. */
    @SuppressWarnings("ReferenceEquality") // Addresses that are equal may differ in IPv6 scope.
    int write(InetSocketAddress address, boolean viaIpv6) throws IOException {
        int first = firstWay(address.hashCode());
        for (int way = first; way < first + WAYS; way++) {
            Peer peer = recipients[way];
            if (peer != null && peer.address == address && peer.viaIpv6 == viaIpv6) {
                structView.put(0, peer.struct);
                return peer.struct.length;
            }
        }
        int size = SocketAddresses.write(platform, viaIpv6 ? toIpv6(address) : address, struct);
        remember(recipients, first, new Peer(address, viaIpv6, size));
        return size;
    }

    /** An IPv6 socket reaches the IPv4 host a.b.c.d as ::ffff:a.b.c.d. */
    private static InetSocketAddress toIpv6(InetSocketAddress address) throws IOException {
        if (!(address.getAddress() instanceof Inet4Address ipv4)) {
            return address;
        }
        byte[] mapped =
                ByteBuffer.allocate(16).putInt(8, 0xffff).put(12, ipv4.getAddress()).array();
        return new InetSocketAddress(Inet6Address.getByAddress(null, mapped, 0), address.getPort());
    }

    private static int firstWay(int hash) {
        return ((hash * 0x9e3779b9) >>> (Integer.SIZE - SET_BITS)) * WAYS;
    }

    private boolean holds(byte[] known, int size) {
        boolean same = known.length == size;
        for (int i = 0; same && i < size; i++) {
            same = known[i] == structView.get(i);
        }
        return same;
    }

    private void remember(@Nullable Peer[] table, int first, Peer peer) {
        structView.get(0, peer.struct);
        System.arraycopy(table, first, table, first + 1, WAYS - 1);
        table[first] = peer;
    }
}
