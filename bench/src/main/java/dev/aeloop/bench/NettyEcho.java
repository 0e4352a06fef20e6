package dev.aeloop.bench;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.uring.IoUring;
import io.netty.channel.uring.IoUringBufferRingConfig;
import io.netty.channel.uring.IoUringChannelOption;
import io.netty.channel.uring.IoUringFixedBufferRingAllocator;
import io.netty.channel.uring.IoUringIoHandler;
import io.netty.channel.uring.IoUringIoHandlerConfig;
import io.netty.channel.uring.IoUringServerSocketChannel;
import java.net.InetAddress;

/** An echo server on one Netty event loop. Its arguments are a port and a transport. */
@ChannelHandler.Sharable
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches exceptionCaught.
final class NettyEcho extends ChannelInboundHandlerAdapter {
    private static final PooledByteBufAllocator POOL = PooledByteBufAllocator.DEFAULT;
    private static final short BUFFER_GROUP = 0;

    public static void main(String[] args) throws InterruptedException {
        ServerBootstrap server =
                switch (args[1]) {
                    case "nio" -> server(NioIoHandler.newFactory(), NioServerSocketChannel.class);
                    case "epoll" ->
                            server(EpollIoHandler.newFactory(), EpollServerSocketChannel.class);
                    case "io_uring" -> ioUringServer();
                    default -> throw new IllegalArgumentException("no transport " + args[1]);
                };
        server.config().group().execute(AllocationReports::start);
        server.bind(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0])).sync();
    }

    private static ServerBootstrap server(
            IoHandlerFactory transport, Class<? extends ServerChannel> listener) {
        return new ServerBootstrap()
                .group(new MultiThreadIoEventLoopGroup(1, transport))
                .channel(listener)
                .option(ChannelOption.SO_BACKLOG, 4096)
                .childOption(ChannelOption.TCP_NODELAY, true)
                .childOption(ChannelOption.ALLOCATOR, POOL)
                .childHandler(new NettyEcho());
    }

    private static ServerBootstrap ioUringServer() {
        IoUring.ensureAvailability();
        if (!IoUring.isRecvMultishotEnabled()) {
            throw new IllegalStateException("Netty has no multishot receive on this kernel");
        }
        // Many messages share a buffer where the kernel allows it, which measured fastest.
        boolean shared = IoUring.isRegisterBufferRingIncSupported();
        IoUringBufferRingConfig buffers =
                IoUringBufferRingConfig.builder()
                        .bufferGroupId(BUFFER_GROUP)
                        .bufferRingSize(shared ? (short) 128 : (short) 8192)
                        .batchSize(32)
                        .incremental(shared)
                        .allocator(new IoUringFixedBufferRingAllocator(POOL, shared ? 16384 : 128))
                        .build();
        IoUringIoHandlerConfig ring =
                new IoUringIoHandlerConfig()
                        .setRingSize(4096)
                        .setCqSize(16384)
                        .setSingleIssuer(true)
                        .setBufferRingConfig(buffers);
        return server(IoUringIoHandler.newFactory(ring), IoUringServerSocketChannel.class)
                .childOption(IoUringChannelOption.IO_URING_BUFFER_GROUP_ID, BUFFER_GROUP);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
        context.write(bytes, context.voidPromise());
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        context.flush();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.close();
    }
}
