package dev.aeloop.server.dispatch.client;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.aeloop.server.testing.Loopback;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SocketAddressesTest {
    @ParameterizedTest
    @CsvSource({
        "127.0.0.1, 127.0.0.1:7",
        "0:0:0:0:0:0:0:1, [::1]:7",
        "0:0:0:0:0:0:0:0, [::]:7",
        "1:0:0:0:0:0:0:0, [1::]:7",
        "1:0:2:3:4:5:6:7, [1:0:2:3:4:5:6:7]:7",
        "1:0:0:2:0:0:0:3, [1:0:0:2::3]:7",
        "1:0:0:2:3:0:0:4, [1::2:3:0:0:4]:7",
        "10:0:0:a0:0:b:c:d, [10::a0:0:b:c:d]:7",
        "fe80:0:0:0:0:0:0:0%1, [fe80::]:7",
        "fe80:0:0:0:0:0:0:1%1, [fe80::1]:7"
    })
    void printsAnAddressInItsShortestForm(String literal, String printed) {
        assertEquals(
                printed,
                SocketAddresses.print(new InetSocketAddress(Loopback.literal(literal), 7)));
    }

    @Test
    void aUnixSocketHasPortZero() {
        assertEquals("a.sock:0", SocketAddresses.print(UnixDomainSocketAddress.of("a.sock")));
    }
}
