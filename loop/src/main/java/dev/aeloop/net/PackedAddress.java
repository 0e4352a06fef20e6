package dev.aeloop.net;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/** A client's IPv4 address in 24 bytes. The JDK's takes 96, a fifth of an idle connection. */
final class PackedAddress extends SocketAddress {
    private static final long serialVersionUID = 1;

    private final int host;
    private final int port;

    private PackedAddress(int host, int port) {
        this.host = host;
        this.port = port;
    }

    /** Packs an IPv4 address, without its host name. Other kinds are returned as they are. */
    static SocketAddress pack(SocketAddress address) {
        if (address instanceof InetSocketAddress inet
                && inet.getAddress() instanceof Inet4Address host) {
            return new PackedAddress(ByteBuffer.wrap(host.getAddress()).getInt(), inet.getPort());
        }
        return address;
    }

    static SocketAddress unpack(SocketAddress address) {
        if (!(address instanceof PackedAddress packed)) {
            return address;
        }
        byte[] host = ByteBuffer.allocate(Integer.BYTES).putInt(packed.host).array();
        try {
            return new InetSocketAddress(InetAddress.getByAddress(host), packed.port);
        } catch (UnknownHostException e) {
            throw new AssertionError("four bytes are an IPv4 address", e);
        }
    }
}
