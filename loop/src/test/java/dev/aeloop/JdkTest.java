package dev.aeloop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.aeloop.net.Connection;
import dev.aeloop.net.Listener;
import dev.aeloop.poll.JdkPoller;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import jdk.net.ExtendedSocketOptions;
import org.junit.jupiter.api.Test;

/** What is particular to the JDK's selector. */
class JdkTest {
    @Test
    void tcpOptionsReachTheChannel() throws IOException {
        OpenBackend opened = Backend.JDK.open();
        try (EventLoop loop = new EventLoop(Backend.JDK, opened, EventLoop.DEFAULT_CAPACITY)) {
            Listener listener =
                    Listener.open(loop, new InetSocketAddress("127.0.0.1", 0), unused -> {});
            var attempt = Connection.connect(loop, listener.address(), Duration.ofSeconds(20));
            while (!attempt.isDone()) {
                loop.tick(EventLoop.ALL_EVENTS);
            }
            Connection connection = attempt.join();
            connection.setKeepAlive(Duration.ofSeconds(300));

            JdkPoller poller = (JdkPoller) opened.poller();
            var channel = (SocketChannel) poller.channel(connection.descriptorNumber());
            assertThat(channel.getOption(StandardSocketOptions.TCP_NODELAY)).isTrue();
            assertThat(channel.getOption(StandardSocketOptions.SO_KEEPALIVE)).isTrue();
            assertThat(channel.getOption(ExtendedSocketOptions.TCP_KEEPIDLE)).isEqualTo(300);
            assertThat(channel.getOption(ExtendedSocketOptions.TCP_KEEPINTERVAL)).isEqualTo(100);
            assertThat(channel.getOption(ExtendedSocketOptions.TCP_KEEPCOUNT)).isEqualTo(3);
        }
    }
}
